package lifecycle

import (
	"slices"

	"github.com/jumpset/jumpset/internal/contract"
)

func nothing(Disk) bool { return false }

// halt gives the guest time to shut down only if some disk of its outlasts the stop.
func (d *decision) halt(doomed func(Disk) bool) (c course) {
	vm := d.VM
	keepsData := vm.WritesToOthers ||
		slices.ContainsFunc(vm.Disks, func(disk Disk) bool { return disk.Stored() && !doomed(disk) })
	switch {
	case !keepsData && (vm.On || vm.ShuttingDown > 0):
		c.step = Step{Action: CutPower}
	case vm.On, vm.Finished:
		c.step = Step{Action: HaltVM}
	}
	if vm.Running() {
		c.wait = Await(contract.ReasonVMStopping, "waiting for the VM to stop").within(vm.ShuttingDown + overdue)
	}
	return c
}
