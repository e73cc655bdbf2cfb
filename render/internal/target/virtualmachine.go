package target

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

func (b *Builder) virtualMachine(replica spec.Replica, guest guest) *kubevirtv1.VirtualMachine {
	params := &b.pool.Params
	meta := b.keptMeta(replica.Name, replica.Name)
	meta.Labels = spec.Union(params.Labels, meta.Labels)
	annotations := replica.ExpandValues(params.Annotations)
	meta.Annotations = spec.Union(annotations, meta.Annotations, map[string]string{
		contract.AnnotationOwner:           contract.Ref(b.pool.Namespace, replica.Name),
		contract.AnnotationRecycleStrategy: string(b.pool.Set.RecycleStrategy),
		contract.AnnotationReclaimPolicy:   string(b.pool.Class.ReclaimPolicy),
		contract.AnnotationDeferDisks:      "false",
	})
	if b.pool.Selected {
		meta.Annotations[contract.AnnotationOwnImage] = contract.OwnImageSelected
	} else if b.pool.OwnImage {
		meta.Annotations[contract.AnnotationOwnImage] = "true"
	}
	vm := &kubevirtv1.VirtualMachine{
		TypeMeta:   metav1.TypeMeta{APIVersion: "kubevirt.io/v1", Kind: "VirtualMachine"},
		ObjectMeta: meta,
		Spec: kubevirtv1.VirtualMachineSpec{
			// Power is then no part of the spec, so no apply can switch it.
			RunStrategy: new(kubevirtv1.RunStrategyManual),
			Template: &kubevirtv1.VirtualMachineInstanceTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      spec.Union(meta.Labels, map[string]string{contract.LabelVM: replica.Name}),
					Annotations: annotations,
				},
				Spec: b.instance(replica),
			},
		},
	}
	if params.Instancetype != nil {
		vm.Spec.Instancetype = &kubevirtv1.InstancetypeMatcher{
			Name: params.Instancetype.Name, Kind: params.Instancetype.Kind,
		}
	}
	if params.Preference != nil {
		vm.Spec.Preference = &kubevirtv1.PreferenceMatcher{Name: params.Preference.Name, Kind: params.Preference.Kind}
	}
	b.attachDisks(vm, replica)
	b.attachGuest(&vm.Spec.Template.Spec, guest)
	b.attachNetworks(&vm.Spec.Template.Spec, replica)
	return vm
}

// finish adds what depends on the outcome of the user's patches.
func finish(vm *kubevirtv1.VirtualMachine) {
	stampRevisions(vm.Spec.DataVolumeTemplates)
	instance := &vm.Spec.Template.Spec
	for i, iface := range instance.Domain.Devices.Interfaces {
		if iface.Masquerade != nil {
			instance.Domain.Devices.Interfaces[i].Ports = withProbed(withProbed(iface.Ports, instance.ReadinessProbe),
				instance.LivenessProbe)
		}
	}
	// A preference counts its minimum in sockets, or in the product of all three,
	// where one left out is 0. A patch that names sockets or threads has chosen.
	cpu := instance.Domain.CPU
	if vm.Spec.Preference != nil && cpu != nil && cpu.Cores > 0 && cpu.Sockets+cpu.Threads == 0 {
		cpu.Sockets, cpu.Cores, cpu.Threads = cpu.Cores, 1, 1
	}
}

// logConsole has KubeVirt keep the serial port's output, which a cluster may not by default.
func logConsole(vm *kubevirtv1.VirtualMachine) {
	if devices := &vm.Spec.Template.Spec.Domain.Devices; devices.LogSerialConsole == nil {
		devices.LogSerialConsole = new(true)
	}
}

func (b *Builder) instance(replica spec.Replica) kubevirtv1.VirtualMachineInstanceSpec {
	params := &b.pool.Params
	return kubevirtv1.VirtualMachineInstanceSpec{
		Architecture:                  params.Architecture,
		Domain:                        b.domain(),
		EvictionStrategy:              &params.EvictionStrategy,
		TerminationGracePeriodSeconds: params.TerminationGracePeriodSeconds,
		ReadinessProbe:                params.ReadinessProbe,
		Hostname:                      replica.Expand(params.Hostname),
		Subdomain:                     params.Subdomain,
		NodeSelector:                  params.NodeSelector,
		Affinity:                      params.Affinity,
		Tolerations:                   params.Tolerations,
		TopologySpreadConstraints:     b.spread(),
		PriorityClassName:             params.PriorityClassName,
	}
}

// spread gives a constraint the pool's VMs, since without a selector it would
// count no pods and do nothing.
func (b *Builder) spread() []corev1.TopologySpreadConstraint {
	constraints := slices.Clone(b.pool.Params.TopologySpreadConstraints)
	for i := range constraints {
		if constraints[i].LabelSelector == nil {
			constraints[i].LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{
				contract.LabelSet: contract.Stem(b.pool.Name), kubevirtv1.AppLabel: "virt-launcher",
			}}
		}
	}
	return constraints
}
