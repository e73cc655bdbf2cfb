package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	// lastCall is how long an exporter takes to hear that a lease has begun or ended.
	lastCall = 3 * time.Second
	// overdue is when a pod should have registered, or have gone.
	overdue = 2 * time.Minute
	// pickUp is how long an exporter may report no lease while it has one.
	pickUp = 30 * time.Second
)

// runPod keeps exactly one exporter running. Two would share one identity.
func (d decision) runPod() Plan {
	gated := slices.IndexFunc(d.Pods, func(p Pod) bool { return !p.Admitted && !p.evicted() })
	switch {
	case !d.ScaledUp:
		return d.starting(do(ScaleUp, ""))
	case d.pod.Admitted:
		return d.tendPod()
	case gated >= 0 && !d.departing.Admitted:
		return d.starting(d.admit(d.Pods[gated]))
	default:
		return d.starting(Plan{}.as(contract.StatePreparing, d.PodProblem))
	}
}

func (d decision) admit(pod Pod) Plan {
	plan := do(AdmitPod, pod.Name)
	switch {
	case d.VM.Reuse:
		plan.Step.Mode = ServeMany
	case !d.VM.Record.Used:
		plan.Step.Mode = ServeOne
	case len(d.active) > 1:
		// It might pick up the other, on a used VM.
		return Plan{}
	default:
		plan.Step.Mode, plan.Step.Lease = Resume, d.VM.Record.Lease
	}
	return plan
}

// tendPod is for a pod that serves no lease, or has ended.
func (d decision) tendPod() Plan {
	switch pod := d.pod; {
	case !pod.live() && !pod.evicted() && !pod.Outdated && (!pod.Closed || d.leased()):
		return d.replaceExited()
	case !pod.live() || pod.evicted() || pod.Outdated && !d.awaitsTurn() || pod.Closed || d.podIsLost():
		return d.starting(d.removePod())
	case pod.Problem.Exists():
		return Plan{}.as(contract.StateFailed, pod.Problem)
	case pod.Started.IsZero():
		return d.starting(Plan{})
	case d.Exporter.Online && d.Exporter.Registered:
		return d.forgiveSteadyPod().as(contract.StateAvailable, Problem{Reason: ReasonIdle})
	default:
		return d.awaitOnline()
	}
}

// watchLease is for a pod that has a lease. It finishes its work, whatever has changed.
func (d decision) watchLease() Plan {
	switch pod := d.pod; {
	case pod.Problem.Exists():
		return Plan{}.as(contract.StateFailed, pod.Problem)
	case pod.Started.IsZero():
		return d.starting(Plan{})
	case !d.Exporter.Online:
		return d.awaitOnline()
	case !d.Exporter.Idle:
		return d.forgiveSteadyPod()
	}
	// An exporter whose lease changes with no gap never serves the second. One that
	// is younger than its lease may not have replaced its forerunner's report yet.
	began := time.Unix(d.active[0].Began, 0)
	wait := d.until(began, lastCall)
	if d.pod.Started.After(began) {
		wait = d.until(d.pod.Started, overdue)
	}
	if wait > 0 {
		return Plan{After: wait}
	}
	return d.awaitPickUp()
}

// awaitPickUp says nothing at first, since an exporter also reports no lease just before its client releases one.
func (d decision) awaitPickUp() Plan {
	since := d.Reported.ReasonSince
	if d.Reported.Reason != ReasonLeaseNotPickedUp {
		since = d.now
	}
	if wait := d.until(since, pickUp/2); wait > 0 {
		return Plan{Reason: ReasonLeaseNotPickedUp, After: wait}
	}
	plan := Plan{
		Reason: ReasonLeaseNotPickedUp, After: d.until(since, pickUp),
		Cause: "the exporter has not picked up its lease; its pod is replaced if that lasts",
	}
	switch {
	case plan.After > 0:
	case d.pod.evicted():
		// The reason stays, since it is the timer.
		plan.State, plan.Cause = contract.StateFailed, doesNotStop(d.pod).Cause
	default:
		plan.Step = Step{Action: KillPod, Name: d.pod.Name}
	}
	return plan
}

func (d decision) awaitOnline() Plan {
	if wait := max(d.until(d.pod.Started, overdue), d.until(d.Exporter.OnlineChanged, overdue)); wait > 0 {
		return d.starting(Plan{After: wait})
	}
	if outage := d.Exporter.Outage(); outage.Exists() {
		return Plan{After: outagePoll}.as(contract.StateWaiting, outage)
	}
	return Plan{}.as(contract.StateFailed, Fault(ReasonExporterOffline,
		"the exporter runs but Jumpstarter does not see it online; read `kubectl logs %s`, and check that it can reach Jumpstarter's endpoint",
		d.pod.Name))
}

// podIsLost says that neither Kubernetes nor Jumpstarter hears from the pod, so it serves nobody.
func (d decision) podIsLost() bool { return d.pod.NodeLost && !d.Exporter.Online }

// hasFinished says that a pod's last lease has ended, and that its exporter has ended or
// signed off since. Its process may linger for seconds.
func (d decision) hasFinished(pod Pod) bool {
	signedOff := !d.Exporter.Online && !pod.Started.IsZero() && d.Exporter.OnlineChanged.After(pod.Started)
	return pod.ClosedFor != "" && !d.isActive(pod.ClosedFor) && !pod.NodeLost && (signedOff || !pod.live())
}

func (d decision) isDeparting(pod Pod) bool {
	return d.VM != nil && pod.evicted() && d.hasFinished(pod) && d.until(pod.Evicted, overdue) > 0
}

// stopPods takes the replica offline, and says when no exporter is left.
func (d decision) stopPods() (plan Plan, done bool) {
	if d.pod.Admitted {
		plan = d.removePod()
	}
	switch {
	case plan.Step.Action == KillPod, plan.Step.Action == DismissPod:
		// Scaling down would evict it, with no deadline.
		return plan, false
	case d.ScaledUp && !d.comesBack() && d.timeForHook() == 0:
		plan.Step = Step{Action: ScaleDown}
		return plan, false
	case d.pod.Admitted:
		return plan, false
	case d.Exits.Count > 0:
		return writeExits(Exits{}), false
	}
	return Plan{}, true
}

// comesBack says that the replica is on its way to a new pod, which may as well be
// made meanwhile, and wait at its gate.
func (d decision) comesBack() bool {
	vm := d.VM
	return vm != nil && d.wanted() && !d.Quarantined && (!vm.spent() || vm.Disposable()) &&
		d.Reported.State != contract.StateFailed &&
		!d.Obstacle.Exists() && !vm.Problem.Exists()
}

// timeForHook is how long a pod whose lease has ended must yet be left alone.
func (d decision) timeForHook() time.Duration {
	if d.AfterLeaseHook == 0 || !d.Exporter.Busy || !d.pod.live() || d.pod.Killed || d.leased() {
		return 0
	}
	if d.Reported.State == contract.StateLeased {
		return d.AfterLeaseHook
	}
	// The lease may have come and gone while nobody watched.
	return max(d.until(d.Reported.Since, d.AfterLeaseHook+lastCall), d.until(d.WatchedSince, d.AfterLeaseHook))
}

func (d decision) awaitHook() Plan { return Plan{After: d.timeForHook(), awaitsHook: true} }

// removePod gets rid of a pod that serves no lease, with one delete. An evicted pod ends
// itself: at once if its exporter has no lease, and else after that.
func (d decision) removePod() Plan {
	var plan Plan
	switch pod := d.pod; {
	case d.podIsLost():
		plan = do(ForgetPod, pod.Name)
	case d.timeForHook() > 0:
		plan = d.awaitHook()
	case pod.evicted():
		if plan.After = d.until(d.toldToGo(), overdue); plan.After == 0 {
			return plan.as(contract.StateFailed, doesNotStop(pod))
		}
	default:
		plan = do(d.howToDelete(), pod.Name)
	}
	return plan.as(contract.StatePreparing, Await(ReasonExporterStopping, "waiting for the last exporter pod to stop"))
}

// howToDelete lets a pod serve a lease that is assigned just as its queue closes, unless its VM is used.
func (d decision) howToDelete() Action {
	onUsedVM := d.VM != nil && d.VM.spent()
	switch pod := d.pod; {
	case !pod.live(), onUsedVM && pod.Mode == Resume:
		// If its own lease has ended before it started, it would serve the next.
		return KillPod
	case onUsedVM && (pod.ClosedFor != "" || d.leased()):
		// An exporter whose lease is followed by another with no gap never sees the first one end.
		return DismissPod
	}
	return EvictPod
}

// toldToGo is when an evicted pod was last seen to have a reason to stay.
func (d decision) toldToGo() time.Time {
	switch reported := d.Reported; {
	case reported.State == contract.StateLeased:
		return d.now
	case reported.State != contract.StateFailed && reported.Since.After(d.pod.Evicted):
		return reported.Since
	}
	return d.pod.Evicted
}

func doesNotStop(pod Pod) Problem {
	return Fault(ReasonPodDoesNotStop,
		"pod %s does not stop; end its exporter with `kubectl exec %[1]s -- sh -c 'kill -KILL -1'`, "+
			"or only if its node is gone for good, delete the pod with --force", pod.Name)
}

// starting describes a plan on the way to a running exporter.
func (d decision) starting(plan Plan) Plan {
	if d.Exits.Count >= tooManyExits {
		return plan.as(contract.StateFailed, Fault(ReasonExporterKeepsExiting,
			"the exporter keeps exiting, last with %s; read more with `kubectl logs --previous deployment/%s`",
			cmp.Or(d.Exits.End, "no status"), d.Name))
	}
	return plan.as(contract.StatePreparing,
		plan.why().Or(Await(ReasonExporterStarting, "waiting for the exporter to start and register")))
}
