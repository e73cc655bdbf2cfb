package lifecycle

import (
	"time"

	"github.com/jumpset/jumpset/render/contract"
)

// Boot is what a VM's powerOn asks for, and how far its guest is.
type Boot struct {
	// Revision stands for all that the guest takes in. It is empty without powerOn.
	Revision string
	// Started is the Revision that its instance was made from, if any.
	Started string
	Timeout time.Duration
	// Ready says that the guest runs, and passes any readiness probe.
	Ready bool
	// Trouble is what KubeVirt says of one that is not.
	Trouble string
}

// awaitsBoot says that the VM is to be handed out running, and does not run yet.
func (vm *VM) awaitsBoot() bool { return vm.Boot.Revision != "" && (!vm.On || !vm.Boot.Ready) }

// boot is for a VM that awaitsBoot, and whose disks are fit.
func (d decision) boot() Plan {
	vm, booting := d.VM, Await(ReasonBooting, "waiting for the guest to boot")
	began := time.UnixMilli(vm.Record.BootedAt)
	plan, stopped := d.stopPods()
	switch {
	case !stopped:
	case !vm.running():
		plan.Step = Step{Action: BootVM, Record: vm.Record}
		plan.Step.Record.Booted, plan.Step.Record.BootedAt = vm.Boot.Revision, d.now.UnixMilli()
	case !vm.On || vm.Record.BootedAt == 0 || d.Reported.LastAvailable.After(began) ||
		time.Unix(vm.Record.Counted.Before, 0).After(began):
		// It was up, or a lease has left it so. A new boot gets the whole timeout.
		plan, _ = d.halt()
		booting.Cause = "the guest has stopped, so it is restarted"
	default:
		if plan.After = d.until(began, vm.Boot.Timeout); plan.After == 0 {
			booting = Fault(ReasonBootTimedOut, "the guest is not ready %s after power-on: %s",
				vm.Boot.Timeout, vm.Boot.Trouble)
		}
	}
	return plan.as(contract.StatePreparing, booting)
}
