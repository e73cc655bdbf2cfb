package target

import (
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/spec"
)

func (b *Builder) domain() kubevirtv1.DomainSpec {
	machine := &b.pool.Params.Machine
	domain := kubevirtv1.DomainSpec{
		CPU:      cpu(machine),
		Machine:  machine.Chipset,
		Features: features(machine.Features),
		Clock:    machine.Clock,
		Devices: kubevirtv1.Devices{
			TPM: machine.TPM, GPUs: machine.GPUs, HostDevices: machine.HostDevices,
			Rng: machine.RNG, Inputs: machine.Inputs,
			AutoattachGraphicsDevice:   machine.AutoattachGraphicsDevice,
			BlockMultiQueue:            machine.BlockMultiQueue,
			NetworkInterfaceMultiQueue: machine.NetworkInterfaceMultiqueue,
		},
	}
	domain.Resources.Requests, domain.Resources.Limits = machine.Resources.Requests, machine.Resources.Limits
	if machine.Instancetype == nil {
		domain.Memory = &kubevirtv1.Memory{Guest: &machine.Resources.Memory}
	}
	if machine.Firmware != nil && machine.Firmware.Bootloader != nil {
		domain.Firmware = &kubevirtv1.Firmware{Bootloader: machine.Firmware.Bootloader}
	}
	features := ptr.Deref(domain.Features, kubevirtv1.Features{})
	if features.SMM == nil && admission.SecureBoot(domain.Firmware) {
		features.SMM = &kubevirtv1.FeatureState{Enabled: new(true)}
		domain.Features = &features
	}
	return domain
}

func cpu(machine *spec.Machine) *kubevirtv1.CPU {
	given := machine.CPU
	cpu := &kubevirtv1.CPU{Model: given.Model, Features: given.Features}
	switch {
	case machine.Instancetype != nil && given.Model == "" && len(given.Features) == 0:
		return nil
	case machine.Instancetype != nil:
	case given.Sockets+given.Cores+given.Threads > 0:
		cpu.Sockets, cpu.Cores, cpu.Threads = max(given.Sockets, 1), max(given.Cores, 1), max(given.Threads, 1)
	default:
		cpu.Cores = machine.Resources.CPU
	}
	return cpu
}

// features leaves out what newerFeatures has.
func features(given *spec.Features) *kubevirtv1.Features {
	if given == nil {
		return nil
	}
	features := given.Features
	if hyperv := given.Hyperv; hyperv != nil {
		features.Hyperv = new(hyperv.FeatureHyperv)
		if hyperv.TLBFlush != nil {
			features.Hyperv.TLBFlush = &hyperv.TLBFlush.FeatureState
		}
	}
	return &features
}

func (b *Builder) newerFeatures() (fields []spec.Field) {
	given := b.pool.Params.Features
	if given == nil || given.Hyperv == nil || given.Hyperv.TLBFlush == nil {
		return nil
	}
	for name, state := range map[string]*kubevirtv1.FeatureState{
		"direct": given.Hyperv.TLBFlush.Direct, "extended": given.Hyperv.TLBFlush.Extended,
	} {
		if state != nil {
			fields = append(fields, spec.Field{
				Path: "/spec/template/spec/domain/features/hyperv/tlbflush/" + name, Value: canonical.Object(state),
			})
		}
	}
	return fields
}
