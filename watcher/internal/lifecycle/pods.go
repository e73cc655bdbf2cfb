package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"github.com/jumpset/jumpset/render/contract"
)

const (
	// ShortGrace is how long an idle pod is given at each stage of stopping.
	ShortGrace = 3 * time.Second
	// overdue is when a pod should have registered, or have gone.
	overdue = 2 * time.Minute
	// stable is how long an exporter must run for earlier exits to be forgiven.
	stable = time.Minute
	// tooManyExits in a row make a replica Failed.
	tooManyExits = 3

	outagePoll, outageRetry = 2 * time.Second, 2 * time.Minute

	firstBackOff = 5 * time.Second
	lastBackOff  = 5 * time.Minute
)

func (p Pod) deleted() bool { return !p.Deleted.IsZero() }

func (d decision) admitted() []Pod {
	return slices.DeleteFunc(slices.Clone(d.Pods), func(p Pod) bool { return !p.Admitted })
}

// until is how long it is until a time has passed, or 0 if it has.
func (d decision) until(since time.Time, wait time.Duration) time.Duration {
	return max(since.Add(wait).Sub(d.now), 0)
}

// stopPods takes the replica offline, and says when no exporter is left.
func (d decision) stopPods() (plan Plan, done bool) {
	admitted := d.admitted()
	switch {
	case d.Scaled:
		plan = do(ScaleDown, "")
	case len(admitted) > 0:
		plan = d.removePod(admitted[0])
	case d.Notes.Exits > 0:
		plan = d.forgiveExits()
	default:
		return Plan{}, true
	}
	return plan, false
}

// removePod gets rid of a pod that serves no lease.
func (d decision) removePod(pod Pod) Plan {
	var plan Plan
	switch {
	case pod.Hurried:
		if plan.After = d.until(pod.Deleted, overdue); plan.After == 0 {
			return plan.as(contract.StateFailed, fmt.Sprintf(
				"pod %s does not stop; if its node is gone for good, delete the pod with --force", pod.Name))
		}
	case !pod.live() || !d.on(evictBeforeKill):
		plan = do(KillPod, pod.Name)
	case !pod.deleted():
		plan = do(EvictPod, pod.Name)
	case d.on(killIdlePods):
		if plan.After = d.until(pod.Deleted, ShortGrace); plan.After == 0 {
			plan = do(KillPod, pod.Name)
		}
	}
	return plan.as(contract.StatePreparing, "waiting for the last exporter pod to stop")
}

// runPod keeps exactly one exporter running.
func (d decision) runPod() Plan {
	admitted := d.admitted()
	gated := slices.IndexFunc(d.Pods, func(p Pod) bool { return !p.Admitted && !p.deleted() })
	var plan Plan
	switch {
	case !d.Scaled:
		plan = do(ScaleUp, "")
	case len(admitted) > 0 && (gated < 0 || d.on(onePodAtATime)):
		return d.tendPod(admitted[0])
	case gated >= 0:
		plan = do(AdmitPod, d.Pods[gated].Name)
	case d.PodProblem != "":
		return plan.as(contract.StateFailed, d.PodProblem)
	}
	return d.starting(plan)
}

func (d decision) tendPod(pod Pod) Plan {
	// A leased exporter finishes its work, whatever has changed.
	replace := (pod.deleted() || pod.Outdated) && (!pod.live() || !d.serving())
	switch {
	case replace && d.Notes.Exits >= tooManyExits:
		return d.starting(d.removePod(pod))
	case replace:
		return d.removePod(pod)
	case !pod.live():
		return d.replaceExited(pod)
	case pod.Problem != "":
		return Plan{State: contract.StateFailed, Cause: pod.Problem}
	case d.Online && (d.Notes.Exits == 0 || !pod.Started.IsZero()):
		return d.online(pod)
	case pod.Started.IsZero():
		return d.starting(Plan{})
	default:
		return d.offline(pod)
	}
}

func (d decision) offline(pod Pod) Plan {
	if wait := max(d.until(pod.Started, overdue), d.until(d.OnlineChanged, overdue)); wait > 0 {
		return d.starting(Plan{After: wait})
	}
	if cause := d.outage(); cause != "" {
		return Plan{State: contract.StateWaiting, Cause: cause, After: firstBackOff}
	}
	return Plan{State: contract.StateFailed, Cause: fmt.Sprintf(
		"the exporter runs but Jumpstarter does not see it online; read `kubectl logs %s`, and check that its node is up and can reach Jumpstarter's endpoint", pod.Name)}
}

func (d decision) online(pod Pod) Plan {
	var plan Plan
	if d.Notes.Exits > 0 {
		if plan.After = d.until(pod.Started, stable); plan.After == 0 {
			plan = d.forgiveExits()
		}
	}
	return plan.as(contract.StateAvailable, "")
}

// replaceExited counts an exit, and leaves the pod, with its log, for the back-off.
func (d decision) replaceExited(pod Pod) Plan {
	if cause := d.outage(); cause != "" {
		return d.awaitJumpstarter(pod).as(contract.StateWaiting, cause)
	}
	if d.Notes.LastExit != pod.UID {
		d.Notes.Exits, d.Notes.LastExit = d.Notes.Exits+1, pod.UID
		return d.starting(note(d.Notes))
	}
	pause := backOff(d.Notes.Exits)
	if d.Lease != "" {
		pause = min(pause, firstBackOff)
	}
	if wait := d.until(pod.Exited, pause); wait > 0 {
		return d.starting(Plan{After: wait})
	}
	return d.starting(do(KillPod, pod.Name))
}

func (d decision) outage() string {
	if d.Outage == nil {
		return ""
	}
	return d.Outage()
}

// awaitJumpstarter counts no exit. It tries a new pod now and then all the same,
// in case only the watcher cannot reach Jumpstarter.
func (d decision) awaitJumpstarter(pod Pod) Plan {
	switch {
	case d.Notes.LastExit != pod.UID || d.Notes.Exits > 0:
		return note(Notes{Ticket: d.Notes.Ticket, LastExit: pod.UID})
	case d.until(pod.Exited, outageRetry) == 0:
		return do(KillPod, pod.Name)
	}
	return Plan{After: outagePoll}
}

func backOff(exits int) time.Duration {
	if exits < 2 {
		return 0
	}
	return min(firstBackOff<<min(exits-2, 10), lastBackOff)
}

func (d decision) forgiveExits() Plan { return note(Notes{Ticket: d.Notes.Ticket}) }

func (d decision) starting(plan Plan) Plan {
	if d.Notes.Exits >= tooManyExits {
		return plan.as(contract.StateFailed, fmt.Sprintf(
			"the exporter keeps exiting; read why with `kubectl logs --previous deployment/%s`", d.Name))
	}
	return plan.as(contract.StatePreparing, "waiting for the exporter to start and register")
}
