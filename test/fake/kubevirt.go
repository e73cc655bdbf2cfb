package fake

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
)

// How a guest behaves goes by the start of its host name.
const (
	// NeverReady runs, and fails its probe.
	NeverReady = "typo"
	// Deaf ignores the power button.
	Deaf = "deaf"
	// Unpullable has a container disk that is not there, and OverQuota gets no pod.
	Unpullable = "unpullable"
	OverQuota  = "overquota"
)

const instanceFinalizer = "kubevirt.io/foregroundDeleteVirtualMachine"

type (
	virtualMachine = kubevirtv1.VirtualMachine
	instance       = kubevirtv1.VirtualMachineInstance
)

func is(running *instance, behaviour string) bool {
	return strings.HasPrefix(running.Spec.Hostname, behaviour)
}

// KubeVirt is its controller and its handler. A VM with the instancetype "typo" fails.
func (s *Site) KubeVirt() {
	for running := range Each[*instance](s.Target) {
		s.runInstance(running)
	}
	for vm := range Each[*virtualMachine](s.Target) {
		running := Get[*instance](s.Target, vm.Name)
		if vm.DeletionTimestamp != nil || s.reportOn(vm, running) || s.takeRequest(vm, running) {
			continue
		}
		starts := running == nil && s.IsOn(vm)
		if s.claimDisks(vm, starts) && starts {
			s.startInstance(vm)
		}
	}
}

func (s *Site) runInstance(running *instance) {
	age := func(since *metav1.Time) time.Duration { return s.now().Sub(since.Time) }
	switch {
	case running.DeletionTimestamp != nil:
		cut := ptr.Deref(running.Spec.TerminationGracePeriodSeconds, 1) == 0
		shutDown := !is(running, Deaf) && age(running.DeletionTimestamp) >= s.Pace.Shutdown
		if !running.IsRunning() || cut || shutDown {
			Edit(s.Target, running, func(i *instance) { i.Finalizers = nil })
		}
	case running.Status.Phase != "", is(running, Unpullable), is(running, OverQuota):
	case age(&running.CreationTimestamp) >= s.Pace.Boot:
		Edit(s.Target, running, func(i *instance) {
			if i.Status.Phase = kubevirtv1.Running; !is(i, NeverReady) {
				i.Status.Conditions = []kubevirtv1.VirtualMachineInstanceCondition{
					{Type: kubevirtv1.VirtualMachineInstanceReady, Status: corev1.ConditionTrue},
				}
			}
		})
	}
}

// PowerOff is what a guest does with `poweroff`.
func (s *Site) PowerOff(running *instance) {
	Edit(s.Target, running, func(i *instance) { i.Status.Phase, i.Status.Conditions = kubevirtv1.Succeeded, nil })
}

// reportOn says whether it has changed the VM's status.
func (s *Site) reportOn(vm *virtualMachine, running *instance) bool {
	printed, ready := kubevirtv1.VirtualMachineStatusStopped, running != nil && len(running.Status.Conditions) > 0
	var conditions []kubevirtv1.VirtualMachineCondition
	switch {
	case vm.Spec.Instancetype != nil && vm.Spec.Instancetype.Name == "typo":
		conditions = append(conditions, kubevirtv1.VirtualMachineCondition{
			Type: kubevirtv1.VirtualMachineFailure, Status: corev1.ConditionTrue,
			Reason: "FailedFindInstancetype", Message: `"typo" not found`,
		})
	case running == nil, running.IsFinal():
	case is(running, Unpullable):
		printed = kubevirtv1.VirtualMachineStatusImagePullBackOff
	case is(running, OverQuota):
		printed = kubevirtv1.VirtualMachineStatusStarting
		conditions = append(conditions, kubevirtv1.VirtualMachineCondition{
			Type: "Synchronized", Status: corev1.ConditionFalse, Reason: "FailedCreate", Message: "exceeded quota",
		})
	case running.IsRunning():
		printed = kubevirtv1.VirtualMachineStatusRunning
	}
	if printed == vm.Status.PrintableStatus && ready == vm.Status.Ready &&
		len(conditions) == len(vm.Status.Conditions) {
		return false
	}
	Edit(s.Target, vm, func(vm *virtualMachine) {
		vm.Status.PrintableStatus, vm.Status.Ready, vm.Status.Conditions = printed, ready, conditions
	})
	return true
}

// claimDisks adopts any DataVolume with a template's name, and makes the missing
// ones only at power-on, as the VM's annotation asks.
func (s *Site) claimDisks(vm *virtualMachine, starts bool) (ready bool) {
	ready = true
	for _, template := range vm.Spec.DataVolumeTemplates {
		disk := Get[*cdiv1.DataVolume](s.Target, template.Name)
		ready = ready && disk != nil && disk.Status.Phase == cdiv1.Succeeded && disk.DeletionTimestamp == nil
		if disk == nil && starts {
			made := template.DeepCopy()
			made.OwnerReferences = OwnedBy(vm)
			s.Target.Create(&cdiv1.DataVolume{ObjectMeta: made.ObjectMeta, Spec: made.Spec})
		} else if disk != nil && len(disk.OwnerReferences) == 0 {
			Edit(s.Target, disk, func(disk *cdiv1.DataVolume) { disk.OwnerReferences = OwnedBy(vm) })
		}
	}
	return ready
}

func (s *Site) startInstance(vm *virtualMachine) {
	template := vm.Spec.Template
	if template.Spec.Domain.Devices.TPM != nil && !s.hasState(vm) {
		s.Target.Create(NewClaim(metav1.ObjectMeta{
			GenerateName: "persistent-state-for-" + vm.Name + "-", OwnerReferences: OwnedBy(vm),
			Labels: map[string]string{"persistent-state-for": vm.Name},
		}))
	}
	s.Target.Create(&instance{
		ObjectMeta: metav1.ObjectMeta{
			Name: vm.Name, Annotations: template.ObjectMeta.Annotations,
			OwnerReferences: OwnedBy(vm), Finalizers: []string{instanceFinalizer},
		},
		Spec: template.Spec,
	})
	s.Observer.Tell(Event{Kind: GuestStarts, Replica: vm.Name})
}

func (s *Site) hasState(vm *virtualMachine) bool {
	for claim := range Each[*corev1.PersistentVolumeClaim](s.Target) {
		if claim.Labels["persistent-state-for"] == vm.Name {
			return true
		}
	}
	return false
}
