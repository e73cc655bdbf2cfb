package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
)

// disksOf returns the spec of each disk that goes with a VM, by namespace/name.
// Persistent TPM or EFI state is one too; KubeVirt adds a suffix to its name.
func disksOf(vm *object) map[string]string {
	disks := map[string]string{}
	for _, template := range vm.get("spec.dataVolumeTemplates").Array() {
		disks[contract.Ref(vm.Namespace, template.Get("metadata.name").Str)] = template.Get("spec").Raw
	}
	if vm.get(domainPath+"devices.tpm.persistent").Bool() ||
		vm.get(domainPath+"firmware.bootloader.efi.persistent").Bool() {
		disks[contract.Ref(vm.Namespace, "persistent-state-for-"+vm.Name)] = "state"
	}
	return disks
}

func (o *object) retained() bool {
	return o.annotation(contract.AnnotationReclaimPolicy) == string(contract.Retain)
}

// persistent reports whether a VM's disks outlive a lease. Those that do not are
// no loss, whatever becomes of them.
func (o *object) persistent() bool {
	return o.retained() || o.reused()
}

// wasQuarantined reports whether a VM was being kept for inspection.
func (p *pair) wasQuarantined(vm *object) bool {
	namespace, name, _ := strings.Cut(vm.annotation(contract.AnnotationOwner), "/")
	return p.was.objects[identity{render.Management, "", "ConfigMap", namespace, name}].quarantined()
}

// explainRemovedVM has nothing special to say of a VM with nothing to keep.
func (p *pair) explainRemovedVM(vm *object, why fields) (n note, special bool) {
	n = note{fields: why, disks: slices.Sorted(maps.Keys(disksOf(vm)))}
	switch {
	case vm.kept():
		n.effect, n.summary = Harmless,
			"Retain keeps the VMs and their disks outside any pool; delete them when they are no longer needed"
	case len(n.disks) == 0:
		return n, false
	case vm.persistent():
		n.effect, n.summary = LosesData, "VMs are deleted with disks that InPlaceReuse has kept between leases"
	case p.wasQuarantined(vm):
		n.effect, n.summary = LosesData, "VMs are deleted with disks that quarantine has kept for inspection"
	default:
		n.effect, n.summary, n.disks = Harmless, "VMs are deleted with disks that every lease wipes anyway", nil
	}
	return n, true
}

func (p *pair) explainDisks(old, now *object) []note {
	was, is := disksOf(old), disksOf(now)
	all := slices.Sorted(maps.Keys(was))
	if old.persistent() && !now.persistent() && len(all) > 0 {
		return []note{{LosesData, "disks that were kept between leases will be wiped by a reset", policyFields, all}}
	}
	notes := explainPolicy(old, now)
	for _, disk := range all {
		n := note{fields: diskFields, disks: []string{disk}}
		switch spec, stays := is[disk]; {
		case spec == was[disk]:
			continue
		case stays && now.persistent():
			n.effect, n.summary = SparesDisks,
				"the disks' image, size or storage changes, and they keep what they have until jumpset reset"
		case stays:
			n.effect, n.summary, n.disks = AtNextPowerOn,
				"idle replicas get new disks a few at a time, once any image has imported, and leased ones after their lease", nil
		case old.persistent():
			n.effect, n.summary = LosesData,
				"the VMs give up disks that were kept between leases, which go at the next reset or with the VM"
		default:
			continue // the change to the machine says it
		}
		notes = append(notes, n)
	}
	return notes
}

func (o *object) reused() bool {
	return o.annotation(contract.AnnotationRecycleStrategy) == string(contract.InPlaceReuse)
}

func explainPolicy(old, now *object) (notes []note) {
	add := func(applies bool, effect Effect, summary string) {
		if applies {
			notes = append(notes, note{effect: effect, summary: summary, fields: policyFields})
		}
	}
	retires := func(vm *object) bool { return vm.retained() && !vm.reused() }
	add(now.reused() && !old.reused(), WeakensIsolation,
		"VMs are no longer reset between leases, so each lease sees what the last one left")
	add(retires(now) && !retires(old), LosesCapacity,
		"VMs are not reset between leases, so each replica leaves the pool after its next one, until jumpset reset")
	add(old.retained() && !now.retained(), Harmless,
		"Retain no longer protects the VMs, so a later scale-down or rename deletes their disks")
	add(now.retained() && !old.retained(), Harmless, "Retain protects the VMs from this sync on")
	return notes
}

// explainTakeover is for a VM that was written by hand, and so has an unknown past.
func explainTakeover(old, now *object) []note {
	notes := []note{{
		effect:  AtNextPowerOn,
		summary: "the pool takes over VMs that were written by hand, and gives them its own spec",
		fields:  nameFields,
	}}
	is := disksOf(now)
	for _, disk := range slices.Sorted(maps.Keys(disksOf(old))) {
		n := note{fields: nameFields, disks: []string{disk}}
		switch _, stays := is[disk]; {
		case !stays:
			n.effect, n.summary = LosesData,
				"the VMs give up the disks that they had, which go at the next reset or with the VM"
		case now.reused():
			n.effect, n.summary = WeakensIsolation,
				"the VMs keep their disks, and leases get them with all that is on them"
		default:
			n.effect, n.summary = LosesCapacity,
				"the VMs keep their disks, and serve no lease until jumpset reset, which deletes those"
		}
		notes = append(notes, n)
	}
	return notes
}
