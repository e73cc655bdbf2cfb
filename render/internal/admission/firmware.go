package admission

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// SecureBoot reports whether firmware asks for secure boot, as `efi: {}` does.
func SecureBoot(firmware *kubevirtv1.Firmware) bool {
	efi := bootloader(firmware).EFI
	return efi != nil && ptr.Deref(efi.SecureBoot, true)
}

func bootloader(firmware *kubevirtv1.Firmware) kubevirtv1.Bootloader {
	return ptr.Deref(ptr.Deref(firmware, kubevirtv1.Firmware{}).Bootloader, kubevirtv1.Bootloader{})
}

func enabled(feature *kubevirtv1.FeatureState) bool {
	return feature != nil && ptr.Deref(feature.Enabled, true)
}

func checkFirmware(vm *kubevirtv1.VirtualMachine, o Origin) {
	domain := &vm.Spec.Template.Spec.Domain
	if members(bootloader(domain.Firmware)) > 1 {
		o.Domain.Key("firmware", "bootloader").Report(finding.VMFirmware, "bios and efi exclude each other", "keep one")
	}
	// A preference may turn SMM on, and a TDX guest does without.
	smm := ptr.Deref(domain.Features, kubevirtv1.Features{}).SMM
	excused := (smm == nil && vm.Spec.Preference != nil) || domain.LaunchSecurity != nil
	if SecureBoot(domain.Firmware) && !enabled(smm) && !excused {
		o.Domain.Key("features", "smm").Report(finding.VMFirmware, "secure boot, which is EFI's default, needs SMM",
			"enable it, or set efi.secureBoot: false")
	}
	if clock := domain.Clock; clock != nil && members(clock.ClockOffset) > 1 {
		o.Domain.Key("clock").Report(finding.VMFirmware, "utc and timezone exclude each other", "keep one")
	}
}

func checkHyperV(features *kubevirtv1.Features, at tree.At) {
	if features == nil || features.Hyperv == nil {
		return
	}
	if features.HypervPassthrough != nil && ptr.Deref(features.HypervPassthrough.Enabled, false) {
		at.Key("hypervPassthrough").Report(finding.VMFirmware, "hyperv and hypervPassthrough exclude each other",
			"keep one")
	}
}

// machineTypes are how the types start that KubeVirt allows by default.
var machineTypes = map[string][]string{
	"amd64": {"q35", "pc-q35"}, "arm64": {"virt"}, "s390x": {"s390-ccw-virtio"},
	"": {"q35", "pc-q35", "virt", "s390-ccw-virtio"},
}

// MachineType checks the machine of a VM, whose architecture may be left to the cluster.
func MachineType(at tree.At, architecture string, machine *kubevirtv1.Machine) {
	prefixes := machineTypes[architecture]
	if prefixes != nil && machine != nil && machine.Type != "" &&
		!slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(machine.Type, prefix) }) {
		at.Report(finding.MachineType,
			"by default KubeVirt refuses this machine type on "+cmp.Or(architecture, "every architecture"),
			"use "+prefixes[0])
	}
}

func checkArchitecture(spec *kubevirtv1.VirtualMachineInstanceSpec, o Origin) {
	domain := &spec.Domain
	if spec.Architecture != "" {
		MachineType(o.Domain.Key("machine", "type"), spec.Architecture, domain.Machine)
	}
	if spec.Architecture != "arm64" {
		return
	}
	refuse := func(applies bool, at tree.At, what, remedy string) {
		if applies {
			at.Report(finding.VMArchitecture, "the VM would sync but not start: arm64 has no "+what, remedy)
		}
	}
	loader := o.Domain.Key("firmware", "bootloader")
	refuse(bootloader(domain.Firmware).BIOS != nil, loader.Key("bios"), "BIOS", "remove it")
	refuse(domain.Devices.Watchdog != nil, o.Devices.Key("watchdog"), "watchdog", "remove it")
	refuse(domain.Devices.Sound != nil, o.Devices.Key("sound"), "sound device", "remove it")
	refuse(domain.CPU != nil && domain.CPU.Model != "" && domain.CPU.Model != kubevirtv1.CPUModeHostPassthrough,
		o.Domain.Key("cpu", "model"), "CPU models", "use host-passthrough")
	for i, disk := range domain.Devices.Disks {
		bus := busOf(disk)
		refuse(bus == kubevirtv1.DiskBusSATA || bus == kubevirtv1.DiskBusUSB, o.Disk(i).Key("bus"), string(bus)+" bus",
			"use virtio or scsi")
	}
}
