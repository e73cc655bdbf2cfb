package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// Decide returns the next thing to do for a replica:
//
//	standby → hold → record → disks → boot → admit pod → available → leased, queue closed
//	   ↑                ↑                                                      │
//	release ← halt ←────┴──────────────────── reset ←──────────────────────────┘
//
// Fresh facts must be read pods first, then the target, then the leases. Then
// either no pod could change the VM after it was read, or the lease that did so is seen.
func Decide(r Replica, now time.Time) Plan {
	d := newDecision(r, now)
	var record Step
	if r.VM != nil && d.outdates(r.VM.Record) {
		record = Step{Action: WriteRecord, Record: d.VM.Record}
	}
	plan := d.next()
	// The drivers in an older pod may still be switching the power through the spec.
	if d.VM != nil && !d.VM.Manual && !d.pod.Admitted {
		plan.Step = Step{Action: MakeManual}
	}
	// What protects a lease comes before the replica's own next step, and what lets go comes after.
	plan.Step = cmp.Or(d.closeQueue(plan), d.hold(), record, plan.Step, d.release())
	plan.Needs = plan.needs(record.Action != "" && plan.Step == record && d.onlyCountsLeases(r.VM.Record))

	if d.VM != nil && slices.ContainsFunc(d.VM.Disks, Disk.changesUnseen) {
		plan = plan.Within(time.Minute)
	}
	if d.departing.Admitted {
		plan = plan.Within(d.until(d.departing.Evicted, overdue))
	}
	if d.Listing == PoolMissing {
		plan = plan.Within(d.until(d.Wish.PoolMissingSince, poolPatience))
	}
	return plan
}

// decision is a replica whose record is up to date, with what follows from its facts.
type decision struct {
	Replica
	now     time.Time
	leftGit bool
	// active are the leases that have not ended. Jumpstarter can assign two at once.
	active []Lease
	// pod is the one that is admitted, or else the zero Pod. A live one comes first.
	pod Pod
	// departing is one that is past touching the VM. Only its successor waits for it.
	departing Pod
}

func newDecision(r Replica, now time.Time) decision {
	d := decision{Replica: r, now: now, leftGit: r.Listing.leftGit(r.Wish, now)}
	for _, lease := range r.Leases {
		if !lease.Ended {
			d.active = append(d.active, lease)
		}
	}
	for _, pod := range r.Pods {
		if d.isDeparting(pod) {
			d.departing = pod
		} else if pod.Admitted && !d.pod.live() {
			d.pod = pod
		}
	}
	if r.VM != nil {
		vm := *r.VM
		vm.Record = d.recordUse()
		d.VM = &vm
	}
	return d
}

func (d decision) leased() bool { return len(d.active) > 0 }

// wanted says that the replica should have an exporter.
func (d decision) wanted() bool {
	return d.leased() || d.Wish.Awake && !d.leftGit && d.Listing != Suspended
}

// until is how long it is until a time has passed, or 0 if it has.
func (d decision) until(since time.Time, wait time.Duration) time.Duration {
	return max(since.Add(wait).Sub(d.now), 0)
}

func (d decision) next() Plan {
	switch vm := d.VM; {
	case vm == nil:
		return d.withoutVM()
	case d.inUse():
		return d.serve()
	case d.requestIsVoid():
		return d.dropRequest()
	case d.leftGit && !d.leased():
		plan, _ := d.halt()
		return plan.as(contract.StateStandby, hasLeftGit)
	case d.Quarantined:
		plan, _ := d.stopPods()
		return plan.as(contract.StateQuarantined, Problem{Reason: ReasonQuarantined})
	case d.Listing == Suspended && !d.leased() && d.ResetRequest.Token == "":
		plan, _ := d.halt()
		return plan.as(contract.StateStandby, Await(ReasonSuspended, "its pool is suspended"))
	case vm.Record.ResetAccepted, vm.spent() && vm.Disposable():
		return d.reset()
	case d.ResetRequest.Token != "":
		return d.acceptRequest()
	case vm.spent():
		return d.retain()
	case d.vmIsOutdated() && !d.awaitsTurn():
		return d.renew()
	case d.wanted():
		return d.prepare()
	default:
		return d.sleep()
	}
}

var hasLeftGit = Await(ReasonLeftGit, "its pool does not list it, so it waits for Argo CD to prune it")

// withoutVM admits no pod, since nothing shows what it would hand out.
func (d decision) withoutVM() Plan {
	var plan Plan
	switch {
	case d.pod.live() && !d.pod.evicted() && d.pod.Mode == Resume && !d.isActive(d.pod.ClosedFor):
		// It would serve the next lease on a used VM.
		if plan = d.awaitHook(); plan.After == 0 {
			plan = do(KillPod, d.pod.Name)
		}
	case d.leased() && d.pod.live() && d.ResetRequest.Token != "":
		return d.dropRequest()
	case d.leased():
		return Plan{
			State: contract.StateLeased, Reason: cmp.Or(d.Obstacle.Reason, ReasonServing), Cause: d.Obstacle.Cause,
		}
	case d.leftGit:
		plan, _ = d.stopPods()
		return plan.as(contract.StateStandby, hasLeftGit)
	case d.TargetUnreachable && d.pod.ClosedFor != "":
		// Its mark may be all that shows the VM to be used.
	case d.TargetUnreachable && d.wanted() && d.ConfigExists && !d.Quarantined && !d.pod.Closed:
		// The drivers may reach what the watcher cannot.
	default:
		plan, _ = d.stopPods()
	}
	return plan.as(contract.StateWaiting, d.Obstacle)
}

// serve leaves a running exporter alone, and replaces one that has ended.
func (d decision) serve() Plan {
	var plan Plan
	switch {
	case d.pod.live() && !d.pod.Killed && !d.podIsLost():
		plan = d.watchLease()
	case d.ConfigExists:
		plan = d.runPod()
	}
	serving := Problem{Reason: ReasonServing}
	plan.Guest, serving.Cause = d.followGuest()
	return plan.as(contract.StateLeased, cmp.Or(plan.why(), d.Obstacle, serving))
}

func (d decision) sleep() Plan {
	plan, _ := d.halt()
	if problem := cmp.Or(d.Obstacle, d.VM.Problem); problem.Exists() {
		return plan.as(contract.StateWaiting, problem)
	}
	return plan.as(contract.StateStandby, Problem{Reason: ReasonNotNeeded})
}

// prepare admits a pod once the VM is fit to hand out, and keeps one only so long.
func (d decision) prepare() Plan {
	// A running pod still has the addresses that it started with.
	if d.VM.Problem.Exists() || d.Obstacle.Exists() && (!d.pod.live() || d.pod.Closed) {
		plan, _ := d.stopPods()
		return plan.as(contract.StateWaiting, cmp.Or(d.Obstacle, d.VM.Problem))
	}
	if step, problem := d.prepareDisks(); problem.Exists() {
		plan, stopped := d.stopPods()
		if stopped {
			plan.Step = step
		}
		return plan.as(contract.StatePreparing, problem)
	}
	// One that powerOn has just come to stays on offer as it is, until its turn.
	if d.VM.awaitsBoot() && (!d.awaitsTurn() || d.VM.Record.Booted != "") {
		return d.boot()
	}
	plan := d.runPod()
	switch {
	case plan.State != contract.StateAvailable:
	case d.Obstacle.Exists():
		plan.Reason, plan.Cause = d.Obstacle.Reason, d.Obstacle.Cause
	case d.awaitsTurn():
		plan = plan.as(contract.StateAvailable, d.whyNotRenewed())
	}
	return plan
}
