package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	// After these, a replica no longer counts as starting, and another is woken.
	patienceWaiting   = 30 * time.Second
	patiencePreparing = 10 * time.Minute
	// passedOver is how long a lease and a free replica may go on ignoring each other.
	passedOver = time.Minute
	// failuresInARow are how many replicas may fail, with none coming up since, before
	// the fault is taken to be the set's. Waking more would only cost their disks.
	failuresInARow = 3
)

// readiness orders replicas by how soon they could take a lease.
type readiness int

const (
	free readiness = iota
	starting
	asleep
	stuck
	hopeless
)

// withdrawn says that the watcher cannot return the replica to the pool.
func (m *Member) withdrawn() bool {
	return m.Quarantined || m.State == contract.StateRetained || m.Listing == NotListed || m.Listing == Suspended ||
		m.Listing == PoolMissing && !m.Wish.Awake
}

// rank finds the candidates.
func (s *scaler) rank() {
	for _, set := range s.sets {
		cameUp := lastCameUp(set)
		failed := count(set, func(m *seat) bool {
			return m.Wish.Awake && (m.State == contract.StateFailed || s.waitedInVain(m)) && !m.Since.Before(cameUp)
		})
		stalled := slices.ContainsFunc(set, func(m *seat) bool { return m.Wish.Awake && s.waitedInVain(m) })
		for _, m := range set {
			if !m.Leased && !m.withdrawn() {
				m.candidate, m.rank = true, s.readiness(m, failed >= failuresInARow, stalled)
				s.candidates = append(s.candidates, m)
			}
		}
	}
	slices.SortFunc(s.candidates, func(a, b *seat) int {
		if order := cmp.Or(int(a.rank-b.rank), a.Index-b.Index); order != 0 {
			return order
		}
		return cmp.Compare(a.Name, b.Name)
	})
}

func lastCameUp(set []*seat) time.Time {
	return slices.MaxFunc(set, func(a, b *seat) int { return a.LastAvailable.Compare(b.LastAvailable) }).LastAvailable
}

func (s *scaler) waitedInVain(m *seat) bool {
	return m.State == contract.StateWaiting && s.passed(m.Since, patienceWaiting)
}

func (s *scaler) readiness(m *seat, setIsBroken, setIsStalled bool) readiness {
	// Every new replica waits a little, and which is first to report is chance. But
	// one that waits is no stand-in for another that does.
	blocked := m.State == contract.StateFailed || s.waitedInVain(m) || m.State == contract.StateWaiting && setIsStalled
	switch {
	case !m.Wish.Awake && (blocked || setIsBroken):
		return hopeless
	case !m.Wish.Awake:
		return asleep
	}
	switch m.State {
	case contract.StateAvailable:
		return free
	case contract.StateFailed:
		return stuck
	case contract.StateWaiting:
		return s.startingFor(m, patienceWaiting)
	case contract.StatePreparing, contract.StateResetting:
		return s.startingFor(m, patiencePreparing)
	default:
		return starting
	}
}

func (s *scaler) startingFor(m *seat, patience time.Duration) readiness {
	if s.passed(m.Since, patience) {
		return stuck
	}
	return starting
}
