package lifecycle

import (
	"fmt"
	"slices"

	"github.com/jumpset/jumpset/render/contract"
)

// reset wipes the VM. A lease that is assigned meanwhile waits for the result.
func (d decision) reset() Plan {
	plan, done := d.deleteDisks(func(disk Disk) bool {
		return (disk.Volume || disk.Claim && d.on(claimsGoneFirst)) && (!disk.Foreign || !d.on(spareForeignDisks))
	})
	if done {
		plan = write(Record{Generation: d.VM.Generation, Settled: d.Ended, Epoch: d.VM.Record.Epoch + 1})
	}
	return plan.as(contract.StateResetting, plan.Cause)
}

// acceptTicket commits to a reset once no lease can slip in any more.
func (d decision) acceptTicket() Plan {
	plan, stopped := d.stopPods()
	if stopped {
		record := d.VM.Record
		record.Asked = true
		plan = write(record)
	}
	return plan.as(contract.StateResetting, plan.Cause)
}

// forgetTicket removes a request that is fulfilled or void.
func (d decision) forgetTicket() Plan {
	d.Notes.Ticket = ""
	plan := d.withVM()
	plan.Step = note(d.Notes).Step
	return plan
}

// halt stops the pods and then the VM, and says when both are gone.
func (d decision) halt() (plan Plan, done bool) {
	if plan, stopped := d.stopPods(); !stopped && (d.on(podsGoneFirst) || plan.Step.Action != "") {
		return plan, false
	}
	switch {
	case d.VM.On:
		plan = do(HaltVM, "")
	case !d.VM.Instance || !d.on(instanceGoneFirst):
		return Plan{}, true
	}
	plan.Cause = "waiting for the VM to stop"
	return plan, false
}

// deleteDisks halts, deletes the chosen disks, and says when they are gone.
func (d decision) deleteDisks(chosen func(Disk) bool) (plan Plan, done bool) {
	if plan, halted := d.halt(); !halted {
		return plan, false
	}
	for _, disk := range slices.Backward(d.VM.Disks) {
		if !chosen(disk) {
			continue
		}
		if !disk.Deleting {
			plan.Step = do(DeleteDisk, disk.Name).Step
		}
		plan.Cause = awaitDeletion(disk)
	}
	return plan, plan.Cause == ""
}

func awaitDeletion(disk Disk) string {
	return fmt.Sprintf("waiting for disk %s to be deleted; if it stays, look for a pod that mounts its PVC", disk.Name)
}
