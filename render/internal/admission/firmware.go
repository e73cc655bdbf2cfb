package admission

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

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

func checkFirmware(spec *kubevirtv1.VirtualMachineInstanceSpec, o Origin) {
	domain := &spec.Domain
	if members(bootloader(domain.Firmware)) > 1 {
		o.Domain.Key("firmware", "bootloader").Error("bios and efi exclude each other", "keep one")
	}
	if SecureBoot(domain.Firmware) && (domain.Features == nil || !enabled(domain.Features.SMM)) {
		o.Domain.Key("features", "smm").Error("secure boot, which is EFI's default, needs SMM", "enable it, or set efi.secureBoot: false")
	}
	if clock := domain.Clock; clock != nil && members(clock.ClockOffset) > 1 {
		o.Domain.Key("clock").Error("utc and timezone exclude each other", "keep one")
	}
}

func checkHyperV(features *kubevirtv1.Features, at tree.At) {
	if features == nil || features.Hyperv == nil {
		return
	}
	if features.HypervPassthrough != nil && ptr.Deref(features.HypervPassthrough.Enabled, false) {
		at.Key("hypervPassthrough").Error("hyperv and hypervPassthrough exclude each other", "keep one")
	}
	h := features.Hyperv
	for _, rule := range []struct {
		name, needs string
		on, met     bool
	}{
		{"synic", "vpindex", enabled(h.SyNIC), enabled(h.VPIndex)},
		{"ipi", "vpindex", enabled(h.IPI), enabled(h.VPIndex)},
		{"tlbflush", "vpindex", enabled(h.TLBFlush), enabled(h.VPIndex)},
		{"synictimer", "synic", h.SyNICTimer != nil && ptr.Deref(h.SyNICTimer.Enabled, true), enabled(h.SyNIC)},
		{"evmcs", "vapic", enabled(h.EVMCS), enabled(h.VAPIC)},
	} {
		if rule.on && !rule.met {
			at.Key("hyperv", rule.name).Error("the VM would sync but not start: this needs "+rule.needs, "add "+rule.needs+": {} beside it")
		}
	}
}

var machineTypes = map[string][]string{"amd64": {"q35", "pc-q35"}, "arm64": {"virt"}}

func checkArchitecture(spec *kubevirtv1.VirtualMachineInstanceSpec, o Origin) {
	domain := &spec.Domain
	if prefixes := machineTypes[spec.Architecture]; prefixes != nil && domain.Machine != nil && domain.Machine.Type != "" &&
		!slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(domain.Machine.Type, prefix) }) {
		o.Domain.Key("machine", "type").Warn("by default KubeVirt refuses this machine type on "+spec.Architecture, "use "+prefixes[0])
	}
	if spec.Architecture != "arm64" {
		return
	}
	refuse := func(applies bool, at tree.At, what, remedy string) {
		if applies {
			at.Error("the VM would sync but not start: arm64 has no "+what, remedy)
		}
	}
	loader := o.Domain.Key("firmware", "bootloader")
	refuse(bootloader(domain.Firmware).BIOS != nil, loader.Key("bios"), "BIOS", "remove it")
	refuse(SecureBoot(domain.Firmware), loader.Key("efi"), "secure boot", "set secureBoot: false")
	refuse(domain.Devices.Watchdog != nil, o.Devices.Key("watchdog"), "watchdog", "remove it")
	refuse(domain.Devices.Sound != nil, o.Devices.Key("sound"), "sound device", "remove it")
	refuse(domain.CPU != nil && domain.CPU.Model != "" && domain.CPU.Model != kubevirtv1.CPUModeHostPassthrough,
		o.Domain.Key("cpu", "model"), "CPU models", "use host-passthrough")
	for i, disk := range domain.Devices.Disks {
		bus := busOf(disk)
		refuse(bus == kubevirtv1.DiskBusSATA || bus == kubevirtv1.DiskBusUSB, o.Disk(i).Key("bus"), string(bus)+" bus", "use virtio or scsi")
	}
}
