package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// Decide returns the next thing to do for a replica. It works out one Intent and the
// VM's phase, whose function says what it needs of the pod. The pod's phase follows from that.
//
// Live facts must be read in this order: the pods, the lock, the VM with its disks, the leases.
func Decide(r Replica, memory Memory, now time.Time) Plan {
	d := newDecision(r, memory, now)
	vm := d.tendVM()
	if !d.staysOpen(vm.need) {
		d.lock.Pod = ""
	}
	if !d.staysNext(vm.need) {
		d.lock.Next = ""
	}
	if (vm.need == retire || vm.need == prepare) && !d.vacant() {
		vm.step = Step{}
	}
	pod := d.tendPod(vm)
	// What protects a lease comes before the replica's own next step, and what lets go comes after.
	step := cmp.Or(
		d.writeLock(), d.closeQueue(), d.hold(), d.migrate(), d.dropRequest(),
		pod.step, vm.step,
		d.release())
	status := d.describe(vm, pod)
	return Plan{
		Step: step, After: d.next, Memory: Memory{Waits: d.own, Exits: d.exits, Guest: vm.guest},
		Intent: d.intent, VM: d.vmPhase, Pod: d.podPhase,
		Status: status, Listing: d.Listing, Outdated: d.awaitsTurn(),
	}
}

// decision is a replica, with what follows from its facts.
type decision struct {
	Replica
	*clock
	exits Exits
	guest Guest

	// pod is the one that is admitted, and gated the next. Either may be the zero Pod.
	pod, gated Pod
	// lock is the VM's, as it should be by now.
	lock contract.Lock
	// awaited is a lease that is assigned to the replica and does not have its VM.
	awaited string

	intent   Intent
	vmPhase  VMPhase
	podPhase PodPhase
}

func newDecision(r Replica, memory Memory, now time.Time) *decision {
	d := &decision{Replica: r, clock: newClock(memory.Waits, now), exits: memory.Exits, guest: memory.Guest}
	for _, pod := range r.Pods {
		if pod.Admitted && !d.pod.Live() {
			d.pod = pod
		} else if !pod.Admitted && !pod.Evicted {
			d.gated = pod
		}
	}
	if d.Listing == PoolMissing && d.lasted(overdue, "pool", "") {
		d.Listing = NotListed
	}
	if r.VM != nil {
		d.lock = d.currentLock()
	}
	waits := func(lease string) bool { return !d.held() || lease != d.lock.Lease }
	if i := slices.IndexFunc(r.Leases, waits); i >= 0 {
		d.awaited = r.Leases[i]
	}
	d.intent = d.findIntent()
	if r.VM == nil {
		d.lock = d.assumedLock()
	}
	return d
}

// course is what the function for a phase makes of it.
type course struct {
	step Step
	// need is what the VM asks of the pod.
	need need

	state  contract.State
	reason contract.Reason
	cause  string
	// wait keeps the replica from going on, so it is Failed once that needs a person.
	wait Problem
	// worry does not, so it becomes an alarm.
	worry Problem
	guest Guest
}

// describe prefers what the VM's phase says to what the pod's does.
func (d *decision) describe(vm, pod course) contract.Status {
	wait, worry := d.judge(vm.wait).Or(d.judge(pod.wait)), d.judge(vm.worry)
	status := contract.Status{
		State:  cmp.Or(vm.state, pod.state),
		Reason: cmp.Or(vm.reason, wait.Reason, worry.Reason, pod.reason),
		Cause:  cmp.Or(wait.Cause, worry.Cause, vm.cause, pod.cause),
	}
	status.Alarm = cmp.Or(d.starvation(status.State), d.unsteadiness())
	if worry.NeedsPerson() {
		status.Alarm = worry.Cause
	}
	if wait.NeedsPerson() {
		status.State, status.Reason = contract.StateFailed, wait.Reason
	}
	return status
}

// starvation is the alarm for a lease that waits for a replica which is not on its way to it.
func (d *decision) starvation(state contract.State) string {
	if d.Wish.Starved != "" {
		return "lease " + d.Wish.Starved + " waits, and every replica that matches it is out of service, or is free and " +
			"not given to it; return one to the pool, or check Jumpstarter"
	}
	taken := d.held() || state == contract.StateRetained || state == contract.StateQuarantined
	if taken && d.awaited != "" && d.lasted(prompt, "starving", d.awaited) {
		return "lease " + d.awaited + " is assigned to it, and cannot have it; free the replica, or ask for another lease"
	}
	return ""
}
