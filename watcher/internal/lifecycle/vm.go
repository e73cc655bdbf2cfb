package lifecycle

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jumpset/jumpset/internal/contract"
)

// VMPhase is where a replica's VM is. Each has a function, whenUnknown and so on.
type VMPhase string

// The phases of a VM.
const (
	// VMUnknown is absent, somebody else's, or out of reach.
	VMUnknown VMPhase = "Unknown"
	// VMLeased has a lease that holds its lock.
	VMLeased VMPhase = "Leased"
	// VMUsed is losing its disks.
	VMUsed VMPhase = "Used"
	// VMKept is used, and its disks are meant to last.
	VMKept VMPhase = "Kept"
	// VMOutdated is catching up with Git.
	VMOutdated VMPhase = "Outdated"
	// VMResting is not needed.
	VMResting VMPhase = "Resting"
	// VMBlocked lacks something other than its disks.
	VMBlocked VMPhase = "Blocked"
	// VMCloning is getting its disks.
	VMCloning VMPhase = "Cloning"
	// VMBooting is to be handed out running, and is not ready yet.
	VMBooting VMPhase = "Booting"
	// VMReady is fit to hand out.
	VMReady VMPhase = "Ready"
)

// need is what a VM asks of its exporter pod.
type need int

const (
	// retire is to have no pod, so that the watcher has the VM to itself.
	retire need = iota
	// prepare is to have one that starts meanwhile, and waits behind the closed lock.
	prepare
	// finish is to have one for the lease that holds the lock, and for no other.
	finish
	// offer is to have one that takes the next lease.
	offer
)

func (d *decision) findVMPhase() VMPhase {
	vm := d.VM
	switch {
	case vm == nil:
		return VMUnknown
	case d.held():
		return VMLeased
	case d.intent == Drain, d.intent == Pause:
		return VMResting
	}
	used := d.lock.Dirty != "" && !vm.Reuse
	if d.resetAsked() || used && vm.Disposable() {
		return VMUsed
	}
	if used {
		return VMKept
	}
	phase := d.findCleanPhase()
	servesOn := phase == VMReady && d.mayWaitForTurn() && !vm.Selected
	if d.vmIsOutdated() && !servesOn {
		return VMOutdated
	}
	return phase
}

func (d *decision) findCleanPhase() VMPhase {
	_, unfit := d.prepareDisks()
	switch {
	case d.intent == Rest && !d.lock.Doubted:
		return VMResting
	// A pod that is on offer still has the addresses that it started with.
	case d.VM.Problem.Exists(), d.Obstacle.Exists() && !d.onOffer():
		return VMBlocked
	case unfit.Exists():
		return VMCloning
	case d.awaitsBoot():
		return VMBooting
	}
	return VMReady
}

func (d *decision) tendVM() course {
	switch d.vmPhase = d.findVMPhase(); d.vmPhase {
	case VMUnknown:
		return d.whenUnknown()
	case VMLeased:
		return d.whenLeased()
	case VMUsed:
		return d.whenUsed()
	case VMKept:
		return d.whenKept()
	case VMOutdated:
		return d.whenOutdated()
	case VMResting:
		return d.whenResting()
	case VMBlocked:
		return d.whenBlocked()
	case VMCloning:
		return d.whenCloning()
	case VMBooting:
		return d.whenBooting()
	default:
		return d.whenReady()
	}
}

func (d *decision) whenUnknown() course {
	switch {
	case d.held():
		return course{need: offer, state: contract.StateLeased, worry: d.Obstacle}
	case d.Listing == NotListed:
		return course{}.as(hasLeftGit)
	case d.lock.Pod != "" && d.pod.Live():
		return course{need: offer, state: contract.StateWaiting, wait: d.Obstacle}
	}
	return course{state: contract.StateWaiting, wait: d.Obstacle}
}

// whenLeased leaves the VM to its lease. Only a disk that holds nothing is still the watcher's.
func (d *decision) whenLeased() course {
	c := course{need: finish, state: contract.StateLeased, step: d.mendDisks(), worry: d.Obstacle}
	if d.VM.Reuse && d.intent.awake() && !d.pod.Outdated {
		c.need = offer
	}
	if stall := cmp.Or(d.VM.Boot.Stall, d.strandedDisk()); stall != "" {
		c.worry = Await(contract.ReasonVMCannotStart, "%s", stall).within(prompt)
	}
	c.guest = d.guest.follow(d.lock.Lease, d.VM)
	c.cause = c.guest.describe(d.VM)
	return c
}

// whenUsed wipes the VM. A lease that is assigned meanwhile waits for the result.
func (d *decision) whenUsed() course {
	c := d.deleteDisks(Disk.Stored)
	c.state, c.reason = contract.StateResetting, d.lock.Dirty
	switch {
	case d.resetAsked() && d.lock.Dirty != contract.ReasonResetRequested:
		c.step, c.reason = d.markDirty(contract.ReasonResetRequested), contract.ReasonResetRequested
	case !c.wait.Exists():
		epoch := d.lock.Epoch + 1
		c.step = Step{Action: MarkClean, Lock: contract.Lock{Epoch: epoch, Cleaned: epoch, Doubted: d.lock.Doubted}}
	}
	return c
}

func (d *decision) whenKept() course {
	kept := course{
		state: contract.StateRetained, reason: contract.ReasonUsed,
		cause: "a lease has used it and its disks are retained",
	}
	if d.lock.Dirty == contract.ReasonUnknownPast {
		kept.reason = contract.ReasonUnknownPast
		kept.cause = "it has disks that jumpset has no record of, so they are kept"
	}
	kept.cause += fmt.Sprintf("; run `jumpset reset %s` to wipe them and return it to the pool", d.Name)
	return d.halt(nothing).as(kept)
}

// whenOutdated halts the VM and deletes what is outdated.
func (d *decision) whenOutdated() course {
	c := d.deleteDisks(d.replaceable)
	c.state, c.reason = contract.StateResetting, contract.ReasonNewImage
	switch lock := d.lock; {
	case lock.Booted != "" && d.VM.Disposable():
		// A guest that has booted has written to all its disks, and would not run cloud-init again.
		c.step = d.markDirty(contract.ReasonNewImage)
	case lock.Booted != "" && !c.wait.Exists():
		lock.Booted = ""
		c.step = Step{Action: UpdateLock, Lock: lock}
	}
	return c
}

var hasLeftGit = course{
	state: contract.StateStandby, reason: contract.ReasonLeftGit,
	cause: "its pool does not list it, so it waits for Argo CD to prune it",
}

func (d *decision) whenResting() course {
	switch {
	case d.intent == Pause && d.Listing == Unreadable:
		return d.whenBlocked()
	case d.intent == Pause && d.Quarantined:
		return course{state: contract.StateQuarantined, reason: contract.ReasonQuarantined}
	case d.intent == Pause:
		return course{state: contract.StateWaiting, wait: Await(contract.ReasonNotSynced,
			"waiting for the ConfigMap of its pool; sync the management Application")}
	case d.Listing == NotListed:
		return d.halt(nothing).as(hasLeftGit)
	case d.Listing == Suspended:
		return d.halt(nothing).as(course{
			state: contract.StateStandby, reason: contract.ReasonSuspended, cause: "its pool is suspended",
		})
	}
	c := d.halt(nothing).as(course{state: contract.StateStandby, reason: contract.ReasonNotNeeded})
	if blocked := d.whenBlocked(); blocked.wait.Exists() {
		blocked.step = c.step
		return blocked
	}
	return c
}

func (d *decision) whenBlocked() course {
	return course{state: contract.StateWaiting, wait: d.Obstacle.Or(d.VM.Problem)}
}

func (d *decision) whenCloning() course {
	step, unfit := d.prepareDisks()
	return course{step: step, need: d.meanwhile(unfit), state: contract.StatePreparing, wait: unfit}
}

// meanwhile is what a VM asks of its pod during a wait that should end in an offer.
func (d *decision) meanwhile(wait Problem) need {
	if d.intent.awake() && !wait.NeedsPerson() {
		return prepare
	}
	return retire
}

// whenReady leaves the state to the pod.
func (d *decision) whenReady() course { return course{need: offer, worry: d.Obstacle} }

// as gives a course the words of another.
func (c course) as(words course) course {
	c.state, c.reason, c.cause = words.state, words.reason, words.cause
	return c
}

func (d *decision) vmIsOutdated() bool {
	return d.bootIsOutdated() || slices.ContainsFunc(d.VM.Disks, d.replaceable)
}

// mayWaitForTurn says that an outdated replica may go on serving until the rollout reaches it.
func (d *decision) mayWaitForTurn() bool { return d.intent == Serve && d.onOffer() }

// awaitsTurn says that it does.
func (d *decision) awaitsTurn() bool {
	return d.vmPhase == VMReady && d.podPhase == PodIdle && (d.pod.Outdated || d.vmIsOutdated())
}
