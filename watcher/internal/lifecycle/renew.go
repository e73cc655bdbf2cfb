package lifecycle

import (
	"slices"

	"github.com/jumpset/jumpset/internal/contract"
)

// outdatedBoot takes the place of a revision in Record.Booted, so that a wipe that
// has begun is finished when its cause has gone.
const outdatedBoot = "outdated"

func (d decision) bootIsOutdated() bool {
	vm := d.VM
	// With a pod, a VM that was never booted is one that powerOn has just come to.
	return vm.Record.Booted != vm.Boot.Revision && (vm.Record.Booted != "" || vm.running() || d.pod.live())
}

func (d decision) vmIsOutdated() bool {
	return d.bootIsOutdated() || slices.ContainsFunc(d.VM.Disks, d.replaceable)
}

// awaitsTurn says that the replica is outdated, and goes on serving until the
// rollout reaches it.
func (d decision) awaitsTurn() bool {
	pod := d.pod
	serves := pod.live() && !pod.Closed && !pod.evicted() && (!pod.Outdated || pod.Usable)
	return serves && (pod.Outdated || d.vmIsOutdated()) && d.Reported.State == contract.StateAvailable &&
		!d.Wish.Turn && !d.VM.Selected
}

func (d decision) whyNotRenewed() Problem {
	if failed := d.Wish.StoppedBy; failed != "" {
		return Await(ReasonRolloutStopped,
			"the rollout has stopped, because %s has failed; correct or revert the change", failed)
	}
	return Await(ReasonAwaitsRollout, "it is outdated, and serves until the rollout reaches it")
}

// renew halts the VM and deletes what is outdated. A guest that has booted has
// written to all its disks, and would not run cloud-init again.
func (d decision) renew() Plan {
	record, chosen := d.VM.Record, d.replaceable
	if record.Booted != "" && d.VM.Disposable() {
		chosen = Disk.Stored
	}
	why := Await(ReasonNewImage, "moving to a new image or spec")
	if plan, stopped := d.stopPods(); !stopped {
		return plan.as(contract.StateResetting, why)
	}
	plan, done := d.deleteDisks(chosen)
	switch {
	case record.Booted != "" && record.Booted != outdatedBoot:
		record.Booted = outdatedBoot
		plan.Step = Step{Action: WriteRecord, Record: record}
	case done:
		record.Booted = ""
		plan.Step = Step{Action: WriteRecord, Record: record}
	}
	return plan.as(contract.StateResetting, why)
}
