package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
)

// pair is a pool before and after. One of the two is nil if it comes or goes.
type pair struct {
	old, now *render.Pool
	// was and is are the two whole renders.
	was, is side
	ledger  ledger
}

func nameOf(pool *render.Pool) string {
	if pool == nil {
		return ""
	}
	return contract.Ref(pool.Namespace, pool.Name)
}

// pairPools guesses at renames and moves. A guess changes only the wording and
// the field blamed: what is lost follows from the objects alone.
func pairPools(before, after []render.Pool) []*pair {
	partners, left := match(before, after,
		func(old, now *render.Pool) bool { return nameOf(old) == nameOf(now) },
		func(old, now *render.Pool) bool { return old.Name == now.Name },
		func(old, now *render.Pool) bool { return old.Namespace == now.Namespace && old.Class == now.Class },
		// A kustomize prefix renames the class along with the set.
		func(old, now *render.Pool) bool {
			return strings.Replace(old.Class, old.Name, "", 1) == strings.Replace(now.Class, now.Name, "", 1) &&
				(strings.Contains(now.Name, old.Name) || strings.Contains(old.Name, now.Name))
		},
	)
	var pairs []*pair
	for i := range after {
		pairs = append(pairs, &pair{old: partners[i], now: &after[i]})
	}
	for _, old := range left {
		pairs = append(pairs, &pair{old: old})
	}
	slices.SortStableFunc(pairs, func(a, b *pair) int {
		return strings.Compare(nameOf(cmp.Or(a.now, a.old)), nameOf(cmp.Or(b.now, b.old)))
	})
	return pairs
}

func (p *pair) renamed() bool { return p.old != nil && p.now != nil && nameOf(p.old) != nameOf(p.now) }

// lacks reports whether a side's pool has no replica with the index of this one.
func (s side) lacks(pool *render.Pool, replica string) bool {
	index, _ := strconv.Atoi(replica[strings.LastIndex(replica, "-")+1:])
	if pool == nil {
		return true
	}
	name := contract.ReplicaName(pool.Name, index)
	return s.objects[identity{render.Management, "", "ConfigMap", pool.Namespace, name}] == nil
}

func (p *pair) record(old, now *object) {
	var notes []note
	switch {
	case cmp.Or(now, old).listsReplicas() && p.old != nil && p.now != nil && !p.renamed():
		notes = explainRoster(old, now)
	case cmp.Or(now, old).bakes() && p.old != nil:
		notes = []note{explainBuilder(old)}
	case old == nil:
		notes = []note{p.explainAdded(now)}
	case now == nil:
		notes = []note{p.explainRemoved(old)}
	case old.Kind == "VirtualMachine" && old.annotation(contract.AnnotationPool) == "":
		notes = append(explainRefusal(old, now), explainTakeover(old, now)...)
	default:
		notes = p.explainChanged(old, now)
	}
	if now != nil && now.Kind == "Service" && !p.was.lacks(p.old, now.replica) && !p.moved(now) {
		notes = append(notes, p.explainOpening(now)...)
	}
	for _, n := range notes {
		p.ledger.add(cmp.Or(now, old), n, p.causes)
	}
}
