package lifecycle

import (
	"time"

	"github.com/jumpset/jumpset/internal/contract"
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

// reboot is how long a guest that has been ready may be away before it is restarted.
const reboot = time.Minute

// boot is for a VM that awaitsBoot, and whose disks are fit.
func (d decision) boot() Plan {
	plan, why := d.bootGuest()
	if first, stopped := d.stopPods(); !stopped {
		plan = first
	}
	return plan.as(contract.StatePreparing, why)
}

func (d decision) bootGuest() (Plan, Problem) {
	vm, record := d.VM, d.VM.Record
	booting := Await(ReasonBooting, "waiting for the guest to boot")
	began := time.UnixMilli(record.BootedAt)
	// A lease or a person may have left the guest so.
	touched := record.BootedAt == 0 || time.Unix(record.Counted.Before, 0).After(began)
	wasUp := d.Reported.LastAvailable.After(began)
	switch {
	case !vm.running():
		record.Booted, record.BootedAt, record.Stopped = vm.Boot.Revision, d.now.UnixMilli(), false
		return Plan{Step: Step{Action: BootVM, Record: record}}, booting
	case wasUp && !touched && vm.On && d.timeToReboot() > 0:
		return Plan{After: d.timeToReboot()},
			Await(ReasonBooting, "the guest is no longer ready; it is restarted if that lasts")
	case wasUp || touched || !vm.On && !vm.Finished:
		// A new boot gets the whole timeout.
		plan, _ := d.halt()
		return plan, Await(ReasonBooting, "the guest has stopped, so it is restarted")
	}
	plan := Plan{After: d.until(began, vm.Boot.Timeout)}
	if vm.Finished && vm.On {
		// It has ended before KubeVirt dropped the request that started it, which then waits for it to go.
		plan.Step = Step{Action: HaltVM}
	} else if vm.Finished {
		record.Stopped = true
		plan.Step = Step{Action: BootVM, Record: record}
	}
	if plan.After > 0 {
		return plan, booting
	}
	trouble := vm.Boot.Trouble
	if record.Stopped {
		trouble = "it has powered off or crashed, and been restarted; check its image and its cloud-init"
	}
	return plan, Fault(ReasonBootTimedOut, "the guest is not ready %s after power-on: %s", vm.Boot.Timeout, trouble)
}

func (d decision) timeToReboot() time.Duration {
	if d.Reported.Reason != ReasonBooting {
		return reboot
	}
	return d.until(d.Reported.ReasonSince, reboot)
}
