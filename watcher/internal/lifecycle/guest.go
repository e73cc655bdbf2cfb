package lifecycle

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

// Guest is what has been seen of a VM during a lease. The zero value is nothing.
type Guest struct {
	Lease types.UID
	// Instance is the last that the VM has had, and Restarts counts those before it.
	Instance types.UID
	Restarts int
}

// followGuest is for a leased VM. Its sentence is empty until that has stopped or restarted,
// which costs the lease whatever was in memory or on a container disk.
func (d decision) followGuest() (Guest, string) {
	vm, guest := d.VM, d.Reported.Guest
	if guest.Lease != vm.Record.Lease {
		guest = Guest{}
	}
	if vm.On && vm.Instance != "" && !vm.Finished && vm.Instance != guest.Instance {
		if guest.Instance != "" {
			guest.Restarts++
		}
		guest.Lease, guest.Instance = vm.Record.Lease, vm.Instance
	}
	switch {
	case guest.Instance == "":
		return guest, ""
	case vm.Finished:
		return guest, "its VM has stopped: the guest has powered off, crashed or lost its node; `j power on` starts it again"
	case !vm.On:
		return guest, "its VM has been switched off"
	case guest.Restarts > 0:
		return guest, fmt.Sprintf("its VM has restarted in this lease (restarts: %d)", guest.Restarts)
	}
	return guest, ""
}
