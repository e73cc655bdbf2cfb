package lifecycle

import (
	"cmp"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// PodPhase is where a replica's exporter is. Each has a function, whenNone and so on.
// One pod is admitted at a time, since two would share one identity.
type PodPhase string

// The phases of a pod.
const (
	// PodNone has yet to be made, or is not needed.
	PodNone PodPhase = "None"
	// PodGated waits to be admitted.
	PodGated PodPhase = "Gated"
	// PodEarly is admitted before its VM is ready, and waits for the lock to open.
	PodEarly PodPhase = "Early"
	// PodStarting is admitted, and not yet known to Jumpstarter.
	PodStarting PodPhase = "Starting"
	// PodIdle can be leased.
	PodIdle PodPhase = "Idle"
	// PodServing has the lease that holds the lock.
	PodServing PodPhase = "Serving"
	// PodCrashed has an exporter that has ended while it was needed.
	PodCrashed PodPhase = "Crashed"
	// PodEnding has no lease, and is to get none.
	PodEnding PodPhase = "Ending"
	// PodLost is on a node that Kubernetes no longer hears from.
	PodLost PodPhase = "Lost"
)

func (d *decision) findPodPhase() PodPhase {
	pod := d.pod
	needed := d.held() || d.lock.Pod == pod.UID || d.lock.Next == pod.UID
	switch {
	case !pod.Admitted && d.gated.Name == "":
		return PodNone
	case !pod.Admitted:
		return PodGated
	case pod.NodeLost:
		return PodLost
	case !needed, pod.Exited && pod.Evicted:
		return PodEnding
	case pod.Exited:
		return PodCrashed
	case d.lock.Next == pod.UID:
		return PodEarly
	case !pod.Started, !d.Exporter.Online:
		return PodStarting
	case d.lock.Lease != "":
		return PodServing
	case d.Exporter.Leasable:
		return PodIdle
	}
	return PodStarting
}

func (d *decision) tendPod(vm course) course {
	d.podPhase = d.findPodPhase()
	c := d.followPodPhase(vm.need)
	switch {
	case vm.need == retire:
		if d.ScaledUp && !d.comesBack(vm) {
			c.step = Step{Action: ScaleDown}
		}
	case vm.need == prepare && !d.pod.Admitted:
		// A clone or a boot takes longer than a pod, so it is begun first.
		c.step = cmp.Or(vm.step, c.step)
	case c.state == "":
		c.state, c.wait = contract.StatePreparing, d.keepsExiting().Or(c.wait)
	}
	return c
}

func (d *decision) followPodPhase(need need) course {
	switch d.podPhase {
	case PodNone:
		return d.whenNone(need)
	case PodGated:
		return d.whenGated(need)
	case PodEarly:
		return d.whenEarly(need)
	case PodStarting:
		return d.whenStarting()
	case PodIdle:
		return d.whenIdle()
	case PodServing:
		return d.whenServing()
	case PodCrashed:
		return d.whenCrashed()
	case PodEnding:
		return d.whenEnding()
	default:
		return d.whenLost()
	}
}

// comesBack says that the replica is on its way to a new pod, which may as well be made
// meanwhile, and wait at its gate.
func (d *decision) comesBack(vm course) bool {
	onItsWay := vm.state == contract.StatePreparing || vm.state == contract.StateResetting
	return d.intent.awake() && onItsWay && !vm.wait.NeedsPerson()
}

var (
	awaitStart = Await(contract.ReasonExporterStarting, "waiting for the exporter to start and register")
	awaitStop  = Await(contract.ReasonExporterStopping, "waiting for the last exporter pod to stop")
)

func (d *decision) whenNone(need need) course {
	switch {
	case need == retire:
		d.exits = Exits{}
		return course{}
	// Without its VM, nothing shows what a pod would hand out.
	case d.VM == nil, !d.Configured:
		return course{wait: d.Obstacle}
	case !d.ScaledUp:
		return course{step: Step{Action: ScaleUp}, wait: awaitStart}
	}
	return course{wait: d.PodProblem.Or(awaitStart)}
}

func (d *decision) whenGated(need need) course {
	c := d.whenNone(need)
	if c.wait != awaitStart || !d.ScaledUp {
		return c
	}
	switch lock := d.lock; {
	case need == offer && lock.Pod != d.gated.UID:
		c.step = d.openFor(d.gated)
	case need == prepare && lock.Next != d.gated.UID:
		lock.Next = d.gated.UID
		c.step = Step{Action: UpdateLock, Lock: lock}
	default:
		c.step = Step{Action: AdmitPod, Name: d.gated.Name}
	}
	return c
}

func (d *decision) whenEarly(need need) course {
	if need == offer {
		return course{step: d.openFor(d.pod), wait: awaitStart}
	}
	return course{wait: d.pod.Problem}
}

func (d *decision) whenStarting() course {
	pod := d.pod
	switch {
	case pod.Problem.Exists():
		return course{wait: pod.Problem}
	case !pod.Started, !d.lasted(overdue, "registration", pod.Name):
		return course{wait: awaitStart}
	case d.Exporter.Outage.Exists():
		return d.awaitJumpstarter()
	}
	c := course{wait: Fault(contract.ReasonExporterOffline,
		"the exporter runs but Jumpstarter does not see it online; read `kubectl logs %s`, and check that it can reach Jumpstarter's endpoint and the target",
		pod.Name)}
	// It may only hang.
	if d.lasted(patience, "registration", pod.Name) && !pod.Evicted {
		c.step = Step{Action: EvictPod, Name: pod.Name}
	}
	return c
}

func (d *decision) whenIdle() course {
	if d.awaited != "" {
		// Told to stop, an exporter that has only been slow still serves the lease.
		return d.awaitPickUp(d.awaited, prompt, EvictPod)
	}
	d.forgiveSteadyPod()
	c := course{state: contract.StateAvailable, reason: contract.ReasonIdle, cause: d.exits.note()}
	switch failed := d.Wish.StoppedBy; {
	case !d.awaitsTurn():
	case failed != "":
		c.reason = contract.ReasonRolloutStopped
		c.cause = "the rollout has stopped, because " + failed + " has failed; correct or revert the change"
	default:
		c.reason, c.cause = contract.ReasonAwaitsRollout, "it is outdated, and serves until the rollout reaches it"
	}
	return c
}

// whenServing lets the exporter finish its work, whatever has changed.
func (d *decision) whenServing() course {
	if d.held() && d.Exporter.Idle {
		// Jumpstarter lets no client through. A new pod may not have replaced its forerunner's report yet.
		return d.awaitPickUp(d.lock.Lease, overdue, KillPod)
	}
	d.forgiveSteadyPod()
	c := course{state: contract.StateLeased, reason: contract.ReasonServing, cause: d.exits.note()}
	if d.VM != nil && !d.VM.HasLock && !d.pod.Evicted {
		// With no lock, nothing shows which lease the pod serves. Told to stop, it ends with that lease.
		c.step = Step{Action: EvictPod, Name: d.pod.Name}
	}
	return c
}

// awaitPickUp says nothing at first, since an exporter also reports no lease just before its client releases one.
func (d *decision) awaitPickUp(lease string, limit time.Duration, replace Action) course {
	c := course{state: contract.StateLeased, reason: contract.ReasonServing, wait: d.keepsExiting()}
	if !d.lasted(moment, d.pod.Name, lease) {
		return c
	}
	c.reason = contract.ReasonLeaseNotPickedUp
	c.cause = "the exporter has not picked up its lease; its pod is replaced if that lasts"
	switch {
	case !d.lasted(limit, d.pod.Name, lease):
	case d.pod.Evicted:
		c.wait = doesNotStop(d.pod)
	default:
		d.countExit("no answer to lease " + lease + "; check that its pod can reach the target")
		c.step = Step{Action: replace, Name: d.pod.Name}
	}
	return c
}

// whenEnding deletes the pod once. It then ends itself, as soon as any session has closed.
func (d *decision) whenEnding() course {
	switch pod := d.pod; {
	case !pod.Evicted:
		return course{step: Step{Action: EvictPod, Name: pod.Name}, wait: awaitStop}
	case d.lasted(overdue+d.AfterLeaseHook, "ending", pod.Name):
		return course{wait: doesNotStop(pod)}
	}
	return course{wait: awaitStop.within(patience + d.AfterLeaseHook)}
}

// whenLost believes Jumpstarter, since the exporter may have lost only the API server.
func (d *decision) whenLost() course {
	if d.Exporter.Online {
		return course{wait: Await(contract.ReasonExporterOffline,
			"the node of pod %s is not ready, and Jumpstarter still reports its exporter online; check both", d.pod.Name)}
	}
	return course{step: Step{Action: ForgetPod, Name: d.pod.Name}, wait: awaitStop}
}

func doesNotStop(pod Pod) Problem {
	return Fault(contract.ReasonPodDoesNotStop,
		"pod %s does not stop; unless it serves a lease, end its exporter with `kubectl exec %[1]s -- sh -c 'kill -KILL -1'`, "+
			"or only if its node is gone for good, delete the pod with --force", pod.Name)
}
