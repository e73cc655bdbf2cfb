package simulation_test

import (
	"time"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/fake"
)

// A history is a storm, sometimes a siege, and then calm.
func (w *world) runHistory() {
	w.storm()
	if w.stormy = false; w.chance(3) {
		w.siege()
	}
	w.calm()
}

// storm is up to 30 seconds of leases, merges and faults. A short one leaves a pool that is
// still starting to find its own rest.
func (w *world) storm() {
	for left := 5 + w.random.IntN(26); left > 0 && w.broken == ""; left-- {
		for range w.random.IntN(4) {
			if w.happen(events); w.chance(2) {
				w.stir(2)
			}
		}
		w.settle()
		if w.pass(1); w.chance(20) {
			w.settle()
			w.pass(20)
		}
		w.recover(6)
	}
}

func (w *world) recover(oneIn int) {
	if w.stormy && w.git.replicas == 0 && w.chance(2*oneIn) {
		w.git.replicas = 1
	}
	if w.watcher.dead && w.chance(oneIn) {
		w.startWatcher()
	}
	if w.targetDown && w.chance(oneIn) {
		w.setTargetDown(false)
	}
	w.JumpstarterDown = w.JumpstarterDown && !w.chance(min(oneIn, 2))
	w.git.unreadable = w.git.unreadable && !w.chance(oneIn)
}

// longestWait is past every deadline of the watcher's.
const longestWait = 75 * time.Minute

// siege leaves the faults as they are, and nobody comes to help. Each lease that can be served
// must be, and the status must show a fault for as long as any other waits.
func (w *world) siege() {
	w.say("the siege begins")
	if w.watcher.dead {
		w.startWatcher()
	}
	w.requestLease(oneOf(w, w.replicas...))
	for began, lastWrite := time.Now(), time.Now(); w.broken == ""; w.idle(&lastWrite) {
		if time.Since(began) > time.Minute && w.allIsSaidAndDone() {
			return
		}
		if time.Since(began) > longestWait {
			w.judgeUnserved()
		}
	}
}

// calm mends every fault, and lets the pool come to rest.
func (w *world) calm() {
	w.say("the calm begins")
	w.git.mend()
	w.stuck, w.mended = "", true
	w.recover(1)
	// Longer than any wait after which the watcher acts.
	const rest = 11 * time.Minute
	began, lastWrite := time.Now(), time.Now()
	for w.broken == "" && time.Since(began) < longestWait {
		w.resetRetained()
		w.idle(&lastWrite)
		if time.Since(lastWrite) > rest && w.allIsSaidAndDone() {
			break
		}
	}
	w.check(time.Since(lastWrite) > rest, "the pool never comes to rest")
	w.judgeUnserved()
	// Those leases cannot be served, and their clients have been told why.
	for _, lease := range w.unserved() {
		w.End(lease)
		lastWrite = time.Now()
	}
	for w.broken == "" && time.Since(lastWrite) <= rest {
		w.check(time.Since(began) < 2*longestWait, "the pool never comes to rest")
		w.resetRetained()
		w.idle(&lastWrite)
	}
	w.judgeAtRest()
}

// idle lets some time pass, in which users leave as soon as they are served.
func (w *world) idle(lastWrite *time.Time) {
	before := w.writes
	w.settle()
	for lease := range each[*jumpstarter.Lease](w.management) {
		if e := w.Running(lease.Status.ExporterRef.Name); lease.Active() && e != nil && e.Lease == lease.Name {
			w.finishUsing(lease, e)
		}
	}
	if w.writes != before {
		*lastWrite = time.Now()
	}
	w.pass(int(max(w.watcher.nextDue(min(time.Since(*lastWrite), 2*time.Minute))/time.Second, 1)))
}

// finishUsing holds on to a lease that has switched its VM on, until that runs.
func (w *world) finishUsing(lease *jumpstarter.Lease, e *fake.Exporter) {
	vm := get[*virtualMachine](w.target, e.Replica)
	running := get[*instance](w.target, e.Replica)
	if e.Frozen || vm == nil || !w.IsOn(vm) || running != nil && (running.IsRunning() || running.IsFinal()) {
		w.Release(lease)
	} else if running != nil && running.Spec.Hostname != vm.Spec.Template.Spec.Hostname {
		// An instance keeps the spec that it began with, so its user tries again once Git has changed.
		w.power(vm, false)
	}
}

func (w *world) resetRetained() {
	for e := range each[*jumpstarter.Exporter](w.management) {
		if e.Annotations[contract.AnnotationState] == "Retained" && e.Annotations[contract.AnnotationResetRequest] == "" {
			w.askToReset(e.Name)
		}
	}
}
