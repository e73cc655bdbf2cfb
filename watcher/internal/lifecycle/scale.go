package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// Scaling is what Scale has decided.
type Scaling struct {
	// Wishes are in the order of the members.
	Wishes []Wish
	// Waits are for the next call, which is due After that long, unless it is zero.
	Waits Waits
	After time.Duration
}

// Scale says which replicas should be awake. It takes every set of a namespace, because one lease may match several.
func Scale(members []Member, demands []Demand, waits Waits, now time.Time) Scaling {
	s := newScaler(members, newClock(waits, now))
	for _, lease := range inTurn(demands) {
		// A booked lease ends when it was booked to, however late it gets its replica.
		if !lease.Booked || s.reached(lease.Since.Add(-patience)) {
			s.reserve(lease)
		}
		if !lease.Booked || s.reached(lease.Since) {
			s.noteStarving(lease)
		}
	}
	for _, set := range s.sets {
		s.tend(set)
	}
	wishes := make([]Wish, len(members))
	for i := range s.seats {
		wishes[i] = s.wish(&s.seats[i])
	}
	return Scaling{wishes, s.own, s.next}
}

// inTurn puts leases by name first: they have no other choice.
func inTurn(demands []Demand) []Demand {
	return slices.SortedStableFunc(slices.Values(demands), func(a, b Demand) int {
		return cmp.Or(cmp.Compare(b.Exporter, a.Exporter), a.Since.Compare(b.Since))
	})
}

type scaler struct {
	*clock
	seats []seat
	sets  map[string][]*seat
	// candidates are the members that could take a lease, soonest first.
	candidates []*seat
}

// seat is a member, with what one run of scaling has found for it.
type seat struct {
	*Member
	candidate, needed bool
	rank              readiness
	// next is its new wish, but for Awake.
	next Wish
}

func newScaler(members []Member, clock *clock) *scaler {
	s := &scaler{clock: clock, seats: make([]seat, len(members)), sets: map[string][]*seat{}}
	for i := range members {
		m := &members[i]
		s.seats[i] = seat{Member: m, needed: m.Leased}
		s.sets[m.Set] = append(s.sets[m.Set], &s.seats[i])
	}
	s.rank()
	return s
}

// reserve sets one replica aside for a lease.
func (s *scaler) reserve(lease Demand) {
	for _, m := range s.candidates {
		if m.needed || !lease.Matches(m.Member) {
			continue
		}
		m.needed = true
		// An access policy may deny this one to the client, and allow the next.
		passedOver := m.rank == free && !lease.Booked && s.lasted(steady, lease.Lease, m.Name)
		if !passedOver {
			return
		}
	}
}

// noteStarving is for a lease that matches only replicas which are out of service, or free and not given to it.
func (s *scaler) noteStarving(lease Demand) {
	var first *seat
	for i := range s.seats {
		m := &s.seats[i]
		if !lease.Matches(m.Member) {
			continue
		}
		if m.Standing != Withdrawn && (m.Leased || m.Standing != Free) {
			return
		}
		first = cmp.Or(first, m)
	}
	if first != nil && s.lasted(prompt, "starving", lease.Lease) {
		first.next.Starved = cmp.Or(first.next.Starved, lease.Lease)
	}
}

// tend meets a set's minimums with replicas that no lease has a claim on, and paces its rollout.
func (s *scaler) tend(set []*seat) {
	// A replica that has left Git keeps its old policy.
	first := set[max(slices.IndexFunc(set, func(m *seat) bool { return m.Listing != NotListed }), 0)]
	pool, keepFree := cmp.Or(first.Pool, &contract.Pool{}), int(first.Scaling.MinAvailableReplicas)
	for _, schedule := range pool.Schedules {
		inForce, until := schedule.Window(s.now)
		s.reached(until)
		if inForce {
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

func (s *scaler) wish(m *seat) Wish {
	if !s.staysAwake(m) {
		return Wish{Starved: m.next.Starved}
	}
	m.next.Awake = true
	return m.next
}

func (s *scaler) staysAwake(m *seat) bool {
	switch {
	case m.Listing == PoolMissing, m.Listing == Unreadable:
		// Until its pool is back, nothing is woken or stopped.
		return m.Wish.Awake
	case m.needed:
		return true
	case !m.Wish.Awake, m.Standing == Withdrawn:
		return false
	case m.rank == stuck:
		// Standby would hide the fault until the next lease met it.
		return true
	}
	return !s.lasted(m.Scaling.ScaleDownCooldown.Duration, "cooldown", m.Name)
}

func count(members []*seat, counts func(*seat) bool) (n int) {
	for _, m := range members {
		if counts(m) {
			n++
		}
	}
	return n
}
