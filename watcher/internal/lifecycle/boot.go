package lifecycle

import (
	"fmt"

	"github.com/jumpset/jumpset/internal/contract"
)

// bootRevision is empty unless the VM is to be booted before it is handed out. That is under
// powerOn, and as a trial for a VM that could not start in its last lease.
func (d *decision) bootRevision() string {
	if d.VM.Boot.Revision == "" && d.lock.Doubted {
		return fmt.Sprint("trial-", d.VM.Generation)
	}
	return d.VM.Boot.Revision
}

func (d *decision) bootIsOutdated() bool {
	if d.lock.Booted == "" {
		// powerOn has just come to a VM that is in service.
		return d.VM.Boot.Revision != "" && (d.VM.Running() || d.onOffer())
	}
	return d.lock.Booted != d.bootRevision()
}

func (d *decision) awaitsBoot() bool {
	if d.lock.Booted == "" && d.onOffer() && !d.lock.Doubted {
		return false // it stays on offer as it is, until its turn
	}
	return d.bootRevision() != "" && (!d.VM.On || !d.VM.Boot.Ready)
}

func (d *decision) whenBooting() course {
	vm, lock := d.VM, d.lock
	if vm.Running() && lock.Guest != contract.GuestBooting {
		return d.reboot()
	}
	c := course{state: contract.StatePreparing, guest: d.guest.follow("", vm)}
	if !vm.Running() {
		lock.Booted, lock.Key, lock.Guest = d.bootRevision(), vm.Key, contract.GuestBooting
		c.step = Step{Action: BootVM, Lock: lock}
	} else if vm.Finished {
		c.step = Step{Action: HaltVM}
	}
	trouble := vm.Boot.Trouble
	if c.guest.Restarts > 0 {
		trouble = "it has powered off or crashed, and been restarted; check its image and its cloud-init"
	}
	switch {
	case lock.Doubted:
		c.wait = Fault(contract.ReasonVMCannotStart, "it is out of service until it has started once: %s", trouble)
	case d.lasted(vm.Boot.Timeout, "boot", ""):
		c.wait = Fault(contract.ReasonBootTimedOut,
			"the guest is not ready %s after power-on: %s", vm.Boot.Timeout, trouble)
	default:
		c.reason, c.cause = contract.ReasonBooting, "waiting for the guest to boot"
	}
	c.need = d.meanwhile(c.wait)
	return c
}

// reboot is for a guest that has been on offer, and is no longer ready. Its new boot gets the whole timeout.
func (d *decision) reboot() course {
	away := course{
		state: contract.StatePreparing, reason: contract.ReasonBooting,
		cause: "the guest is no longer ready; it is restarted if that lasts",
	}
	if d.VM.On && !d.lasted(steady, "reboot", "") {
		return away
	}
	return d.halt(nothing).as(away)
}
