package diff

import "slices"

// ledger folds like notes into one change.
type ledger struct {
	changes []Change
	// replicas holds those that each change has, by its index.
	replicas []map[string]bool
}

func (l *ledger) add(o *object, n note, causes func(fields) []Cause) {
	i := slices.IndexFunc(l.changes, func(c Change) bool { return c.Effect == n.effect && c.Summary == n.summary })
	if i < 0 {
		i = len(l.changes)
		l.changes = append(l.changes, Change{Effect: n.effect, Summary: n.summary})
		l.replicas = append(l.replicas, map[string]bool{"": true})
		if causes != nil {
			l.changes[i].Causes = causes(n.fields)
		}
	}
	change := &l.changes[i]
	change.Disks = append(change.Disks, n.disks...)
	if last, changed := len(change.Objects)-1, (Object{o.Ref, o.Cluster}); last < 0 || change.Objects[last] != changed {
		change.Objects = append(change.Objects, changed)
	}
	if !l.replicas[i][o.replica] {
		l.replicas[i][o.replica], change.Replicas = true, append(change.Replicas, o.replica)
	}
}

// sorted puts the gravest first.
func (l *ledger) sorted() []Change {
	changes := append([]Change{}, l.changes...)
	slices.SortStableFunc(changes, func(a, b Change) int { return b.Effect.rank() - a.Effect.rank() })
	return changes
}
