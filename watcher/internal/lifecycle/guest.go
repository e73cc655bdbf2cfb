package lifecycle

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

// Guest is what has been seen of a VM during one lease, or else one boot. The zero value is nothing.
type Guest struct {
	Lease string
	// Instance is the last that the VM has had, and Restarts counts those before it.
	Instance types.UID
	Restarts int
}

func (g Guest) follow(lease string, vm *VM) Guest {
	if g.Lease != lease {
		g = Guest{Lease: lease}
	}
	if vm.On && !vm.Finished && vm.Instance != "" {
		if g.Instance != "" && g.Instance != vm.Instance {
			g.Restarts++
		}
		g.Instance = vm.Instance
	}
	return g
}

// describe is empty until a leased VM has stopped or restarted, which costs the lease
// whatever was in memory or on a container disk.
func (g Guest) describe(vm *VM) string {
	switch {
	case vm.Finished:
		return "its VM has stopped: the guest has powered off, crashed or lost its node; `j power on` starts it again"
	case g.Instance != "" && !vm.On:
		return "its VM has been switched off"
	case g.Restarts > 0:
		return fmt.Sprintf("its VM has restarted in this lease (restarts: %d)", g.Restarts)
	}
	return ""
}
