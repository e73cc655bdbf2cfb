package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/roster"
	"github.com/jumpset/jumpset/render/contract"
)

// Member is what scaling knows of a replica.
type Member struct {
	Name, Set string
	Index     int
	Scaling   contract.Scaling
	Labels    labels.Set
	// Pool is nil if it is missing or cannot be read.
	Pool *roster.Pool

	Listing                       Listing
	Disabled, Quarantined, Leased bool

	Status
	Wish Wish
}

// Wish is what scaling wants of a replica. The zero value is standby.
type Wish struct {
	Awake bool
	// SurplusSince is when its cooldown began.
	SurplusSince time.Time
	// PoolMissingSince is when its pool was first found missing.
	PoolMissingSince time.Time
	// Turn lets it leave service to catch up with Git. StoppedBy is the failed
	// replica that keeps it from that.
	Turn      bool
	StoppedBy string
}

// Demand is a lease that waits for an exporter.
type Demand struct {
	Lease, Client string
	// Exporter is set when it asks for one by name.
	Exporter      string
	AllowDisabled bool
	Selector      labels.Selector
	Since         time.Time
}

// Scale returns the wishes that change, by replica, and when to ask again. It
// takes every set of a namespace, because one lease may match several.
func Scale(members []Member, waiting []Demand, now time.Time) (changes map[string]Wish, after time.Duration) {
	s := &scaler{now: now, needed: map[string]bool{}, turns: map[string]Wish{}}
	sets := bySet(members)
	s.rank(sets)
	for _, m := range members {
		s.needed[m.Name] = m.Leased
	}
	for _, lease := range inTurn(waiting) {
		s.reserve(lease)
	}
	for _, set := range sets {
		s.tend(set)
	}

	changes = map[string]Wish{}
	for _, m := range members {
		wish := s.wish(m)
		if wish.Awake {
			wish.Turn, wish.StoppedBy = s.turns[m.Name].Turn, s.turns[m.Name].StoppedBy
		}
		if wish != m.Wish {
			changes[m.Name] = wish
		}
	}
	return changes, s.after
}

// inTurn puts leases by name first: they have no other choice.
func inTurn(waiting []Demand) []Demand {
	return slices.SortedStableFunc(slices.Values(waiting), func(a, b Demand) int {
		return cmp.Or(cmp.Compare(b.Exporter, a.Exporter), a.Since.Compare(b.Since))
	})
}

type scaler struct {
	now time.Time
	// candidates are the members that could take a lease, soonest first.
	candidates []Member
	ranks      map[string]readiness
	needed     map[string]bool
	// turns has only the rollout's part of each wish.
	turns map[string]Wish
	after time.Duration
}

// passed says whether a wait is over, and otherwise has Scale called when it is.
func (s *scaler) passed(since time.Time, wait time.Duration) bool {
	left := since.Add(wait).Sub(s.now)
	if left > 0 && (s.after == 0 || left < s.after) {
		s.after = left
	}
	return left <= 0
}

// reserve sets one replica aside for a lease.
func (s *scaler) reserve(lease Demand) {
	for _, m := range s.candidates {
		if s.needed[m.Name] || !lease.Matches(m) {
			continue
		}
		s.needed[m.Name] = true
		// An access policy may deny this one to the client, and allow the next.
		if m.State != contract.StateAvailable || !s.passed(m.Since, passedOver) || !s.passed(lease.Since, passedOver) {
			return
		}
	}
}

// Matches says whether Jumpstarter could give the lease a replica.
func (lease Demand) Matches(m Member) bool {
	if lease.Exporter == "" {
		return !m.Disabled && lease.Selector.Matches(m.Labels)
	}
	return lease.Exporter == m.Name && (!m.Disabled || lease.AllowDisabled)
}

// tend meets a set's minimums with replicas that no lease has a claim on, and
// paces its rollout.
func (s *scaler) tend(set []Member) {
	// A replica that has left Git keeps its old policy.
	first := slices.MinFunc(set, func(a, b Member) int {
		return cmp.Or(cmp.Compare(rankOf(a.Listing), rankOf(b.Listing)), cmp.Compare(a.Index, b.Index))
	})
	pool, keepFree := cmp.Or(first.Pool, &roster.Pool{}), int(first.Scaling.MinAvailableReplicas)
	for _, schedule := range pool.Schedules {
		inForce, until := schedule.Window(s.now)
		if s.passed(until, 0); inForce {
			keepFree = max(keepFree, int(schedule.MinAvailableReplicas))
		}
	}
	spares := s.pace(set, pool.Rollout, keepFree)
	busy := count(set, func(m Member) bool { return s.needed[m.Name] && s.ranks[m.Name] < stuck })
	missing := max(int(first.Scaling.MinReplicas)-busy, keepFree+spares)
	for _, m := range s.candidates {
		if missing <= 0 {
			return
		}
		if m.Set == first.Set && !s.needed[m.Name] && !m.Disabled {
			s.needed[m.Name] = true
			missing--
		}
	}
}

func rankOf(listing Listing) int {
	if listing == NotListed {
		return 1
	}
	return 0
}

func (s *scaler) wish(m Member) Wish {
	switch {
	case m.Listing == PoolMissing:
		// It may only be late, so nothing is woken or stopped.
		since := cmp.Or(m.Wish.PoolMissingSince, s.now)
		return Wish{Awake: m.Wish.Awake && !s.passed(since, poolPatience), PoolMissingSince: since}
	case s.needed[m.Name]:
		return Wish{Awake: true}
	case !m.Wish.Awake || m.withdrawn():
		return Wish{}
	case m.State == contract.StateFailed:
		// Standby would hide the fault until the next lease met it.
		return Wish{Awake: true}
	}
	since := cmp.Or(m.Wish.SurplusSince, s.now)
	if s.passed(since, m.Scaling.ScaleDownCooldown.Duration) {
		return Wish{}
	}
	return Wish{Awake: true, SurplusSince: since}
}

func bySet(members []Member) map[string][]Member {
	sets := map[string][]Member{}
	for _, m := range members {
		sets[m.Set] = append(sets[m.Set], m)
	}
	return sets
}

func count(members []Member, counts func(Member) bool) (n int) {
	for _, m := range members {
		if counts(m) {
			n++
		}
	}
	return n
}
