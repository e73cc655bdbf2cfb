package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// failuresInARow are how many replicas of a variant may fail, with none coming up since,
// before the fault is taken to be the variant's. Waking more would only cost their disks.
const failuresInARow = 3

// readiness orders replicas by how soon they could take a lease.
type readiness int

const (
	free readiness = iota
	starting
	asleep
	stuck
	hopeless
)

// rank finds the candidates.
func (s *scaler) rank() {
	for _, set := range s.sets {
		cameUp, failures := map[string]time.Time{}, map[string]int{}
		for _, m := range set {
			if m.CameUp.After(cameUp[m.Variant]) {
				cameUp[m.Variant] = m.CameUp
			}
		}
		for _, m := range set {
			if m.Wish.Awake && s.blocked(m) && !m.Since.Before(cameUp[m.Variant]) {
				failures[m.Variant]++
			}
		}
		for _, m := range set {
			if !m.Leased && m.Standing != Withdrawn {
				m.candidate, m.rank = true, s.readiness(m, failures[m.Variant] >= failuresInARow)
				s.candidates = append(s.candidates, m)
			}
		}
	}
	slices.SortFunc(s.candidates, func(a, b *seat) int {
		return cmp.Or(int(a.rank-b.rank), a.Index-b.Index, cmp.Compare(a.Name, b.Name))
	})
}

// blocked allows for every new replica's waiting a little.
func (s *scaler) blocked(m *seat) bool {
	return m.Standing == Broken || m.Standing == Lacking && s.reached(m.Since.Add(prompt))
}

func (s *scaler) readiness(m *seat, variantIsBroken bool) readiness {
	switch {
	case !m.Wish.Awake && (variantIsBroken || s.blocked(m)):
		return hopeless
	case !m.Wish.Awake:
		return asleep
	case m.Standing == Free:
		return free
	case s.blocked(m), s.lasted(patience, "starting", m.Name):
		return stuck
	}
	return starting
}
