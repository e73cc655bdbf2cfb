package lifecycle

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/render/contract"
)

const (
	histories     = 10_000
	eventsInEach  = 1000
	roundsToRest  = 2000
	roundDuration = 5 * time.Second
)

func TestRandomHistoriesBreakNoInvariant(t *testing.T) {
	t.Parallel()
	served := 0
	for seed := range uint64(histories) {
		w := simulate(seed, noGuard)
		require.Empty(t, w.broken, "seed %d", seed)
		served += w.served
	}
	assert.Greater(t, served, 2*histories, "the histories are too idle to show anything")
}

func TestEveryGuardIsNeeded(t *testing.T) {
	t.Parallel()
	for g := noGuard + 1; g < guardCount; g++ {
		t.Run(fmt.Sprint("guard ", int(g)), func(t *testing.T) {
			for seed := range uint64(histories) {
				if w := simulate(seed, g); w.broken != "" {
					t.Logf("seed %d: %s", seed, w.broken)
					return
				}
			}
			t.Error("no history breaks without it")
		})
	}
}

// simulate runs one history: faults of every kind, and then none.
func simulate(seed uint64, without guard) *world {
	w := newWorld(seed, without)
	for i := 0; i < eventsInEach && w.broken == ""; i++ {
		w.happen()
	}
	w.watcherDown, w.targetDown = false, false
	// Longer than any cooldown, back-off or false show of being online.
	const quietRounds = 20
	for round, quiet := 0, 0; quiet < quietRounds && w.broken == ""; round++ {
		w.check(round < roundsToRest, "the pool never comes to rest", w.machines[0])
		if quiet++; w.calmRound() {
			quiet = 0
		}
	}
	w.checkAtRest()
	return w
}

// calmRound gives everybody a turn, and says whether anything is still going on.
func (w *world) calmRound() (busy bool) {
	writes := w.writes
	w.now = w.now.Add(roundDuration)
	w.importImages()
	w.keepImages()
	w.scale()
	for _, m := range w.machines {
		w.argoCD(m)
		w.reconcile(m)
		for _, step := range controllers {
			step(w, m)
		}
		w.checkClean(m)
		busy = w.behave(m) || busy
	}
	return busy || w.writes != writes
}

// behave is the users: they finish their tests, give up on an exporter that
// cannot come, and reset what Retain has kept.
func (w *world) behave(m *machine) (busy bool) {
	lease := w.activeOn(m)
	switch {
	case m.exporterSide == nil:
	case lease != nil && (w.user(m) != nil || lease.served && w.chance(10)):
		w.end(lease)
	case lease != nil && (!w.canServe(m) || m.state == contract.StateRetained):
		w.end(lease)
		w.leases = append(w.leases, &simLease{uid: w.newUID(), created: w.now, byName: lease.byName})
	case lease == nil && m.whole() && m.notes.Ticket == "" && !m.quarantined && m.state == contract.StateRetained:
		w.askReset(m)
	default:
		collecting := m.vmSide != nil && m.volume == nil && m.claim != nil && !m.instance
		return collecting || m.state == contract.StateResetting || slices.ContainsFunc(m.pods, func(p *simPod) bool { return !p.Exited.IsZero() })
	}
	return m.exporterSide != nil
}

func (w *world) canServe(m *machine) bool { return m.whole() && !m.quarantined && !m.foreign }

func (w *world) checkAtRest() {
	var usable, awake int
	for _, m := range w.machines {
		w.check(m.inGit || m.exporterSide == nil && (m.vmSide == nil || w.retain), "a replica that left Git was never pruned", m)
		if !w.canServe(m) {
			continue
		}
		usable++
		if m.state == contract.StateAvailable {
			awake++
		}
		w.check(w.reuse || w.retain || !w.image.Imported || m.volume == nil || m.volume.from == w.image, "an idle replica stays on the old image", m)
		w.check(!slices.ContainsFunc(w.leases, func(l *simLease) bool {
			return !l.ended && (l.on == m || l.on == nil && (l.byName == nil || l.byName == m))
		}), "a lease that it could serve is never served", m)
		w.check(!m.held && !m.vmHeld, "a hold outlasts its lease", m)
		w.check(m.state == contract.StateAvailable || len(m.pods) == 0 && !m.on, "standby is not offline and halted", m)
	}
	wanted := min(int(max(w.scaling.MinReplicas, w.scaling.MinAvailableReplicas)), usable)
	w.check(awake == wanted, fmt.Sprintf("%d are awake at rest, not %d", awake, wanted), w.machines[0])
}
