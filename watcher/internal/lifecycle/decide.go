package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/jumpset/jumpset/render/contract"
)

// Decide returns the next thing to do for a replica.
//
// When a plan is confirmed, the pods must be read first, then the target, then
// the leases. Then either no pod could change the VM after it was read, or the
// lease that did so is seen.
func Decide(r Replica, now time.Time) Plan {
	return decision{Replica: r, now: now}.decide()
}

type decision struct {
	Replica
	guards
	now time.Time
}

func (d decision) decide() Plan {
	plan := d.next()
	if d.Lease != "" {
		plan.Hold = d.Exposed && d.on(holdWhileLeased)
	} else {
		plan.Release = d.Held && (!d.Blind || !d.on(releaseTargetFirst))
	}
	if plan.After == 0 && d.VM != nil && slices.ContainsFunc(d.VM.Disks, Disk.changesUnseen) {
		plan.After = time.Minute
	}
	plan.Unregister = d.Registered && !slices.ContainsFunc(d.Pods, Pod.live)
	plan.Confirm = d.on(confirmReads) && (plan.Release || plan.Unregister || !d.harmless(plan.Step.Action))
	return plan
}

// harmless says whether an action can do no damage on a stale view. A new pod
// is gated, and one that the view lacks would finish its lease.
func (d decision) harmless(action Action) bool {
	return action == "" || action == ScaleUp || action == ScaleDown && len(d.admitted()) == 0
}

func (d decision) next() Plan {
	if d.VM == nil {
		return d.withoutVM()
	}
	record := d.account()
	if record == d.VM.Record {
		return d.withVM()
	}
	accounted := *d.VM
	accounted.Record = record
	d.VM = &accounted
	plan := d.withVM()
	plan.Step = write(record).Step
	return plan
}

func (d decision) withVM() Plan {
	record := d.VM.Record
	spent := record.Used && !d.VM.Reuse
	switch {
	case d.serving() && d.on(leaseKeepsVM):
		return d.serve()
	case d.Notes.Ticket != "" && d.Notes.Ticket != ticket(d.VM.UID, record) && d.on(matchTicket):
		return d.forgetTicket()
	case d.Quarantined && d.on(spareQuarantined):
		plan, _ := d.stopPods()
		return plan.as(contract.StateQuarantined, "")
	case record.Asked, spent && (!d.VM.Retain || !d.on(spareRetainedDisks)):
		return d.reset()
	case d.Notes.Ticket != "":
		return d.acceptTicket()
	case !record.Used && d.touched():
		plan, _ := d.stopPods()
		return plan.as(contract.StateResetting, "the VM was started with no lease")
	case spent:
		plan, _ := d.halt()
		return plan.as(contract.StateRetained, fmt.Sprintf(
			"a lease has used it and its disks are retained; run `jumpset reset %s` to wipe them and return it to the pool", d.Name))
	case slices.ContainsFunc(d.VM.Disks, d.replaceable):
		plan, _ := d.deleteDisks(d.replaceable)
		return plan.as(contract.StateResetting, "moving to a new image")
	case !d.wanted():
		return d.sleep()
	default:
		return d.prepare()
	}
}

func (d decision) wanted() bool { return d.Awake || d.Lease != "" && d.on(leaseWakes) }

// withoutVM admits no pod, since nothing shows what it would hand out.
func (d decision) withoutVM() Plan {
	if d.Lease != "" && d.on(leaseOutlastsOutage) {
		return Plan{State: contract.StateLeased, Cause: d.Obstacle.Cause}
	}
	var plan Plan
	if !d.Blind || !d.Awake || !d.Published || d.Quarantined || slices.ContainsFunc(d.Pods, Pod.deleted) {
		plan, _ = d.stopPods()
	}
	return plan.blockedBy(d.Obstacle, contract.StateWaiting)
}

// serve leaves a running exporter alone, and replaces one that has ended.
func (d decision) serve() Plan {
	plan := Plan{Cause: d.Obstacle.Cause}
	if d.Published {
		plan = d.runPod()
	}
	if plan.State == contract.StateAvailable {
		plan.Cause = d.Obstacle.Cause
	}
	return plan.as(contract.StateLeased, plan.Cause)
}

func (d decision) sleep() Plan {
	plan, _ := d.halt()
	if problem := cmp.Or(d.Obstacle, d.VM.Problem); problem.Cause != "" {
		return plan.blockedBy(problem, contract.StateWaiting)
	}
	return plan.as(contract.StateStandby, "")
}

// prepare admits a pod once the VM is fit to hand out, and keeps one only so long.
func (d decision) prepare() Plan {
	// A running pod still has the addresses that it started with.
	up := slices.ContainsFunc(d.Pods, func(p Pod) bool { return p.live() && !p.deleted() })
	if d.Obstacle.Cause != "" && !up || d.VM.Problem.Cause != "" {
		plan, _ := d.stopPods()
		return plan.blockedBy(cmp.Or(d.Obstacle, d.VM.Problem), contract.StateWaiting)
	}
	if step, problem := d.prepareDisks(); problem.Cause != "" {
		plan, stopped := d.stopPods()
		if stopped {
			plan.Step = step
		}
		return plan.blockedBy(problem, contract.StatePreparing)
	}
	plan := d.runPod()
	if plan.Step.Action == AdmitPod && d.Lease != "" && !d.serving() {
		// Marked first, so that the lease resumes however soon its pod dies.
		plan.Step = write(d.leased(d.VM.Record)).Step
	}
	if plan.State == contract.StateAvailable {
		plan.Cause = d.Obstacle.Cause
	}
	return plan
}
