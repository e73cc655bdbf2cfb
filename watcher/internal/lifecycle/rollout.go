package lifecycle

import (
	"slices"

	"github.com/jumpset/jumpset/internal/contract"
)

// pace gives outdated replicas their turns to leave service. It returns how many
// spare ones to wake, so that keepFree are free meanwhile.
func (s *scaler) pace(set []*seat, rollout contract.Rollout, keepFree int) (spares int) {
	var waiting []*seat
	var idle, away, offered, coming int
	for _, m := range set {
		switch {
		case !m.candidate:
		case m.Wish.Turn && (m.Standing != Free || m.Outdated):
			m.next.Turn = true
			idle, away = idle+1, away+1
		case m.rank == free:
			idle++
			if m.Outdated {
				waiting = append(waiting, m)
			}
			if !m.needed && !m.Disabled {
				offered++
			}
		case m.rank < stuck && !m.needed && !m.Disabled:
			coming++
		}
	}
	atOnce, failed := rollout.AtOnce(idle), stopper(set)
	slices.SortFunc(waiting, func(a, b *seat) int { return a.Index - b.Index })
	if keepFree > 0 {
		spares = min(atOnce, away+len(waiting))
	}
	for _, m := range waiting {
		// With no spare to be had, a full pool would never move.
		if failed == "" && away < atOnce && (offered > keepFree || coming == 0) {
			m.next.Turn = true
			away, offered = away+1, offered-1
		} else {
			m.next.StoppedBy = failed
		}
	}
	return spares
}

// stopper names a replica that has failed in its turn, or since any last came up.
func stopper(set []*seat) string {
	cameUp := slices.MaxFunc(set, func(a, b *seat) int { return a.CameUp.Compare(b.CameUp) }).CameUp
	for _, m := range set {
		lastToTry := m.Wish.Awake && !m.Since.Before(cameUp)
		if m.Standing == Broken && (m.Wish.Turn || lastToTry) {
			return m.Name
		}
	}
	return ""
}
