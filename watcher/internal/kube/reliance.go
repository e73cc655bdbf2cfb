package kube

import (
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// Reliance is what a VM needs of its pool's shared objects. Most of a pool's VMs have the same.
type Reliance struct {
	Pool string
	// Closed says that it needs the pool's NetworkPolicy, and Held that it is held itself.
	Closed, Held bool
	Uses         []Use
}

// Use is a disk, such as "root", that a VM's template clones from an image.
type Use struct{ Disk, Image string }

func relianceOf(vm *kubevirtv1.VirtualMachine) Reliance {
	r := Reliance{
		Pool:   vm.Annotations[contract.AnnotationPool],
		Closed: vm.Labels[contract.LabelClosed] != "", Held: contract.IsHeld(vm.Annotations),
	}
	for _, template := range vm.Spec.DataVolumeTemplates {
		disk := DiskRole(vm.Name, template.Name)
		if vm.Annotations[contract.AnnotationOwnImage] != "" {
			// So that the other replicas never fall back on it.
			disk = "own:" + disk
		}
		r.Uses = append(r.Uses, Use{disk, ClonedClaim(template.Spec, vm.Namespace)})
	}
	return r
}

// Alike are the VMs that have one Reliance.
type Alike struct {
	Reliance
	Names []string
}

// AlikeVMs returns all of a target's, from the cache. It unpacks one for each group.
func AlikeVMs(r *Reader) (groups []*Alike) {
	cache, byKey := r.lookUp(VMs.Kind, ""), map[string]*Alike{}
	if cache == nil {
		return nil
	}
	for _, stored := range cache.List() {
		key := VMs.keysOf(stored)[0]
		if byKey[key] == nil {
			byKey[key] = &Alike{Reliance: relianceOf(VMs.fromStored(stored).(*kubevirtv1.VirtualMachine))}
			groups = append(groups, byKey[key])
		}
		byKey[key].Names = append(byKey[key].Names, nameOf(stored))
	}
	return groups
}
