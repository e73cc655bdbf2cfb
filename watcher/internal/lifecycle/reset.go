package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// ResetRequest is a person's wish to have the VM wiped. The zero value is none.
type ResetRequest struct {
	// Token is the ResetToken that its author saw.
	Token string
	// Made is zero in a request from the first release.
	Made time.Time
}

// ResetToken stands for a replica's disks as they are now. It changes with every lease and reset.
func ResetToken(r Replica) string {
	// With a request, even a VM on standby has a record.
	r.ResetRequest.Token = "asked"
	return newDecision(r, r.WatchedSince).resetToken()
}

func (d decision) resetToken() string {
	return fmt.Sprintf("%s/%d/%s", d.VM.UID, d.VM.Record.Epoch, d.VM.Record.Counted.UIDs)
}

// requestIsVoid says that the request is fulfilled, or may cover more than its author saw.
func (d decision) requestIsVoid() bool {
	request, vm := d.ResetRequest, d.VM
	if request.Token == "" || vm.Record.ResetAccepted {
		return false
	}
	// A lease may have come and gone, and its Lease been deleted, while nobody watched.
	unwatched := !request.Made.IsZero() && request.Made.Before(d.WatchedSince) && !vm.Disposable() && !vm.spent()
	return unwatched || request.Token != d.resetToken()
}

func (d decision) dropRequest() Plan {
	d.ResetRequest = ResetRequest{}
	plan := d.next()
	plan.Step = Step{Action: DropResetRequest}
	return plan
}

// acceptRequest commits to a reset once no lease can slip in any more.
func (d decision) acceptRequest() Plan {
	plan, stopped := d.stopPods()
	if stopped {
		plan.Step = Step{Action: WriteRecord, Record: d.VM.Record}
		plan.Step.Record.ResetAccepted = true
	}
	return plan.as(contract.StateResetting, Problem{Reason: ReasonResetRequested})
}

// reset wipes the VM. A lease that is assigned meanwhile waits for the result.
func (d decision) reset() Plan {
	plan, done := d.deleteDisks(Disk.Stored)
	// The guest can stop while the exporter of its last lease does, unless a hook needs it.
	leaving := d.pod.ClosedFor != "" && d.pod.evicted() && !d.leased()
	if leaving && d.AfterLeaseHook == 0 && plan.Step.Action == "" {
		plan.Step = d.VM.powerOff(Disk.Stored)
	}
	if done {
		plan.Step = Step{
			Action: WriteRecord, Record: Record{Exists: true, Counted: endedOf(d.Leases), Epoch: d.VM.Record.Epoch + 1},
		}
	}
	why := Problem{Reason: ReasonUsed, Cause: plan.Cause}
	if d.VM.Record.ResetAccepted {
		why.Reason = ReasonResetRequested
	}
	return plan.as(contract.StateResetting, why)
}

func (d decision) retain() Plan {
	const remedy = "run `jumpset reset %s` to wipe them and return it to the pool"
	plan, _ := d.halt()
	if d.VM.Record.UnknownPast {
		return plan.as(contract.StateRetained,
			Await(ReasonUnknownPast, "it has disks that jumpset has no record of, so they are kept; "+remedy, d.Name))
	}
	return plan.as(contract.StateRetained,
		Await(ReasonUsed, "a lease has used it and its disks are retained; "+remedy, d.Name))
}

// halt stops the pods and then the VM, and says when both are gone.
func (d decision) halt() (plan Plan, done bool) {
	return d.haltToDelete(func(Disk) bool { return false })
}

func (d decision) haltToDelete(doomed func(Disk) bool) (plan Plan, done bool) {
	if plan, stopped := d.stopPods(); !stopped {
		return plan, false
	}
	if plan.Step = d.VM.powerOff(doomed); d.VM.running() {
		plan.Cause = "waiting for the VM to stop"
	}
	return plan, !d.VM.running()
}

// powerOff gives the guest time to shut down only if some disk of its outlasts the stop.
func (vm *VM) powerOff(doomed func(Disk) bool) Step {
	keepsData := vm.WritesToOthers ||
		slices.ContainsFunc(vm.Disks, func(disk Disk) bool { return disk.Stored() && !doomed(disk) })
	switch {
	case !keepsData && (vm.On || vm.ShuttingDown):
		return Step{Action: CutPower}
	case vm.On || vm.Finished:
		return Step{Action: HaltVM}
	}
	return Step{}
}

// deleteDisks halts, deletes the chosen disks, and says when they are gone.
func (d decision) deleteDisks(chosen func(Disk) bool) (plan Plan, done bool) {
	if plan, halted := d.haltToDelete(chosen); !halted {
		return plan, false
	}
	for _, disk := range slices.Backward(d.VM.Disks) {
		if !chosen(disk) {
			continue
		}
		if !disk.Deleting {
			plan.Step = Step{Action: DeleteDisk, Name: disk.Name}
		}
		plan.Cause = awaitDeletion(disk).Cause
	}
	return plan, plan.Cause == ""
}

func awaitDeletion(disk Disk) Problem {
	return Await(ReasonDiskDeleting,
		"waiting for disk %s to be deleted; if it stays, look for a pod that mounts its PVC", disk.Name)
}
