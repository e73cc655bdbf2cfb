package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/contract"
)

// Member is what scaling knows of a replica.
type Member struct {
	Name, Set string
	Index     int
	Scaling   contract.Scaling
	Labels    labels.Set
	// Pool is nil if it is missing or cannot be read.
	Pool *contract.Pool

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

// Change is a new wish for a member.
type Change struct {
	Member *Member
	Wish   Wish
}

// Scale returns the wishes that change, and when to ask again. It takes every set
// of a namespace, because one lease may match several.
func Scale(members []Member, waiting []Demand, now time.Time) (changes []Change, after time.Duration) {
	s := newScaler(members, now)
	for _, lease := range inTurn(waiting) {
		s.reserve(lease)
	}
	for _, set := range s.sets {
		s.tend(set)
	}
	for i := range s.seats {
		m := &s.seats[i]
		wish := s.wish(m)
		if wish.Awake {
			wish.Turn, wish.StoppedBy = m.turn, m.stoppedBy
		}
		if wish != m.Wish {
			changes = append(changes, Change{m.Member, wish})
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
	now   time.Time
	seats []seat
	sets  map[string][]*seat
	// candidates are the members that could take a lease, soonest first.
	candidates []*seat
	after      time.Duration
}

// seat is a member, with what one run of scaling has found for it.
type seat struct {
	*Member
	candidate, needed bool
	rank              readiness
	// turn and stoppedBy are the rollout's part of its wish.
	turn      bool
	stoppedBy string
}

func newScaler(members []Member, now time.Time) *scaler {
	s := &scaler{now: now, seats: make([]seat, len(members)), sets: map[string][]*seat{}}
	for i := range members {
		m := &members[i]
		s.seats[i] = seat{Member: m, needed: m.Leased}
		s.sets[m.Set] = append(s.sets[m.Set], &s.seats[i])
	}
	s.rank()
	return s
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
		if m.needed || !lease.Matches(m.Member) {
			continue
		}
		m.needed = true
		// An access policy may deny this one to the client, and allow the next.
		if m.State != contract.StateAvailable || !s.passed(m.Since, passedOver) || !s.passed(lease.Since, passedOver) {
			return
		}
	}
}

// Matches says whether Jumpstarter could give the lease a replica.
func (lease Demand) Matches(m *Member) bool {
	if lease.Exporter == "" {
		return !m.Disabled && lease.Selector.Matches(m.Labels)
	}
	return lease.Exporter == m.Name && (!m.Disabled || lease.AllowDisabled)
}

// tend meets a set's minimums with replicas that no lease has a claim on, and
// paces its rollout.
func (s *scaler) tend(set []*seat) {
	// A replica that has left Git keeps its old policy.
	first := slices.MinFunc(set, func(a, b *seat) int {
		return cmp.Or(cmp.Compare(rankOf(a.Listing), rankOf(b.Listing)), cmp.Compare(a.Index, b.Index))
	})
	pool, keepFree := cmp.Or(first.Pool, &contract.Pool{}), int(first.Scaling.MinAvailableReplicas)
	for _, schedule := range pool.Schedules {
		inForce, until := schedule.Window(s.now)
		if s.passed(until, 0); inForce {
			keepFree = max(keepFree, int(schedule.MinAvailableReplicas))
		}
	}
	spares := s.pace(set, pool.Rollout, keepFree)
	busy := count(set, func(m *seat) bool { return m.needed && m.rank < stuck })
	missing := max(int(first.Scaling.MinReplicas)-busy, keepFree+spares)
	for _, m := range s.candidates {
		if missing <= 0 {
			return
		}
		if m.Set == first.Set && !m.needed && !m.Disabled {
			m.needed = true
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

func (s *scaler) wish(m *seat) Wish {
	switch {
	case m.Listing == PoolMissing:
		// It may only be late, so nothing is woken or stopped.
		since := cmp.Or(m.Wish.PoolMissingSince, s.now)
		return Wish{Awake: m.Wish.Awake && !s.passed(since, poolPatience), PoolMissingSince: since}
	case m.needed:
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

func count(members []*seat, counts func(*seat) bool) (n int) {
	for _, m := range members {
		if counts(m) {
			n++
		}
	}
	return n
}
