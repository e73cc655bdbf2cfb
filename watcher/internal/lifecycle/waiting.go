package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// Explain says why each lease waits, oldest first. As in scaling, each has a claim on
// the replica that could serve it soonest.
func Explain(members []Member, waiting []Demand, now time.Time) []contract.WaitingLease {
	s := newScaler(members, newClock(nil, now))
	explained := []contract.WaitingLease{}
	for _, demand := range inTurn(waiting) {
		lease := contract.WaitingLease{
			Name: demand.Lease, Client: demand.Client, Since: demand.Since, Pools: []string{},
		}
		lease.Wants = cmp.Or(demand.Exporter, demand.Selector.String())
		matching := s.matching(demand)
		for _, m := range matching {
			lease.Pools = append(lease.Pools, m.Set)
		}
		slices.Sort(lease.Pools)
		lease.Pools = slices.Compact(lease.Pools)
		i := slices.IndexFunc(s.candidates, func(m *seat) bool { return !m.needed && demand.Matches(m.Member) })
		if i >= 0 {
			next := s.candidates[i]
			next.needed = true
			lease.Reason, lease.Cause = whyNotYet(next)
		} else {
			lease.Reason, lease.Cause = whyNone(matching)
		}
		explained = append(explained, lease)
	}
	slices.SortStableFunc(explained, func(a, b contract.WaitingLease) int { return a.Since.Compare(b.Since) })
	return explained
}

func whyNotYet(next *seat) (contract.WaitReason, string) {
	state := strings.TrimSuffix(fmt.Sprintf("%s is %s: %s",
		next.Name, cmp.Or(next.Status.State, contract.StateWaiting), next.Status.Cause), ": ")
	switch rank := next.rank; {
	case rank == free:
		return contract.WaitNotAssigned,
			next.Name + " is Available; if that lasts, check Jumpstarter's controller and its access policies"
	case rank == hopeless && next.Standing == Coming:
		return contract.WaitBlocked, "other replicas like it have failed, so no more are woken"
	case rank >= stuck || next.Standing == Lacking:
		return contract.WaitBlocked, state
	case rank == asleep:
		return contract.WaitNotWoken, next.Name + " has yet to be woken; if that lasts, check the watcher"
	}
	return contract.WaitStarting, state
}

func whyNone(matching []*seat) (contract.WaitReason, string) {
	withdrawn := count(matching, func(m *seat) bool { return m.Standing == Withdrawn && !m.Leased })
	switch {
	case len(matching) == 0:
		return contract.WaitNoMatch, "no enabled replica matches it, so it waits for another exporter"
	case !slices.ContainsFunc(matching, func(m *seat) bool { return m.Listing != Suspended }):
		return contract.WaitSuspended, "its pool is suspended"
	case withdrawn == 0:
		return contract.WaitAllLeased,
			"every matching replica is leased, or promised to another lease; wait, or raise maxReplicas"
	}
	return contract.WaitOutOfService, fmt.Sprintf(
		"%d of %d matching replicas are retained, quarantined, suspended or leaving Git, and none is free; return one to the pool",
		withdrawn, len(matching))
}

func (s *scaler) matching(lease Demand) (matching []*seat) {
	for i := range s.seats {
		if lease.Matches(s.seats[i].Member) {
			matching = append(matching, &s.seats[i])
		}
	}
	return matching
}
