// Package admission applies, offline, the rules by which KubeVirt, CDI and
// Kubernetes would refuse an object at sync time or at first power-on. Rules on
// one value alone are in package shape. It checks upstream's types and knows
// nothing of pools.
package admission

import (
	"reflect"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Origin says where the parts of a VM were written, which for a VM made from
// parameters is not where the VM has them.
type Origin struct {
	// Spec, Domain and Devices have KubeVirt's field names below them.
	Spec, Domain, Devices tree.At
	// Labels are those of the template, and Memory is the guest's.
	Labels, Memory tree.At
	// Disk, Volume, Interface, Network and Template give the place of a list
	// item by its index.
	Disk, Volume, Interface, Network, Template func(int) tree.At
}

// OriginOf is the Origin of a VM that is written out at a place.
func OriginOf(vm tree.At) Origin {
	spec := vm.Key("spec", "template", "spec")
	devices := spec.Key("domain", "devices")
	return Origin{
		Spec: spec, Domain: spec.Key("domain"), Devices: devices,
		Labels:    vm.Key("spec", "template", "metadata", "labels"),
		Memory:    spec.Key("domain", "memory", "guest"),
		Disk:      devices.Key("disks").Index,
		Volume:    spec.Key("volumes").Index,
		Interface: devices.Key("interfaces").Index,
		Network:   spec.Key("networks").Index,
		Template:  func(i int) tree.At { return vm.Key("spec", "dataVolumeTemplates").Index(i).Key("spec") },
	}
}

// members counts the pointers that are set in a struct that is a union.
func members(union any) int {
	count := 0
	for _, field := range reflect.ValueOf(union).Fields() {
		if field.Kind() == reflect.Pointer && !field.IsNil() {
			count++
		}
	}
	return count
}

// notOne reports whether a union has no member or several. Where it seems to have
// none, it may have one that is at fault, or newer than its Go type.
func notOne(union any, at tree.At) bool {
	n := members(union)
	return n > 1 || (n == 0 && at.Sound())
}

// count returns how many conditions hold.
func count(conditions ...bool) int {
	n := 0
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

// unique reports names that repeat.
type unique map[string]bool

func (seen unique) add(at tree.At, what, name string) {
	if seen[name] && name != "" {
		at.Report(finding.Duplicate, "another "+what+" is named "+tree.Quote(name), "give each its own name")
	}
	seen[name] = true
}
