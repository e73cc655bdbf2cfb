package simulation_test

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
)

type (
	virtualMachine = kubevirtv1.VirtualMachine
	instance       = kubevirtv1.VirtualMachineInstance
	claim          = corev1.PersistentVolumeClaim
)

// An instance's hostname stands for the user data that it has booted with.
const neverBoots = "#!/bin/2"

func userDataOf(vm *virtualMachine) string {
	return vm.Spec.Template.Spec.Volumes[1].CloudInitNoCloud.UserData
}

func isWarm(vm *virtualMachine) bool {
	return vm.Annotations["gitops.jumpstarter.dev/boot-revision"] != ""
}

func rootOf(replica string) string { return replica + "-root" }

func (w *world) kubeVirt() {
	for vm := range each[*virtualMachine](w.target) {
		disk, running := get[*cdiv1.DataVolume](w.target, rootOf(vm.Name)), get[*instance](w.target, vm.Name)
		switch {
		case vm.Status.PrintableStatus == "":
			edit(w.target, vm, func(vm *virtualMachine) {
				vm.Status.PrintableStatus = kubevirtv1.VirtualMachineStatusStopped
			})
		case w.takeRequest(vm, running):
		case disk != nil && len(disk.OwnerReferences) == 0 && !w.git.adopted:
			edit(w.target, disk, func(d *cdiv1.DataVolume) { d.OwnerReferences = ownedBy(vm, "VirtualMachine") })
		case running != nil && len(running.Status.Conditions) == 0 && running.Spec.Hostname != neverBoots &&
			!running.IsFinal() && time.Since(running.CreationTimestamp.Time) > 0:
			edit(w.target, running, func(i *instance) {
				i.Status.Conditions = []kubevirtv1.VirtualMachineInstanceCondition{
					{Type: "Ready", Status: corev1.ConditionTrue},
				}
			})
		case !w.isOn(vm) || running != nil:
		case disk == nil:
			template := vm.Spec.DataVolumeTemplates[0].DeepCopy()
			template.OwnerReferences = ownedBy(vm, "VirtualMachine")
			w.target.create(&cdiv1.DataVolume{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
		case disk.Status.Phase == cdiv1.Succeeded && disk.DeletionTimestamp == nil:
			w.target.create(&instance{
				ObjectMeta: metav1.ObjectMeta{
					Name:            vm.Name,
					Annotations:     vm.Spec.Template.ObjectMeta.Annotations,
					OwnerReferences: ownedBy(vm, "VirtualMachine"),
				},
				Spec: kubevirtv1.VirtualMachineInstanceSpec{Hostname: userDataOf(vm)},
			})
			if content := w.contentOf(vm.Name); content != nil && content.firstBoot == "" {
				content.firstBoot = userDataOf(vm)
			}
		}
	}
}

func (w *world) cdi() {
	for volume := range each[*cdiv1.DataVolume](w.target) {
		switch pvc, source := get[*claim](w.target, volume.Name), volume.Spec.Source; {
		case volume.DeletionTimestamp != nil || volume.Status.Phase == cdiv1.Succeeded:
		case pvc == nil:
			w.target.create(&claim{ObjectMeta: metav1.ObjectMeta{
				Name: volume.Name, Labels: volume.Labels, OwnerReferences: ownedBy(volume, "DataVolume"),
			}})
			w.setPhase(volume, cdiv1.CloneScheduled)
		case pvc.DeletionTimestamp != nil:
		case !metav1.IsControlledBy(pvc, volume):
			// It adopts an older PVC, with all that is on it.
			edit(w.target, pvc, func(c *claim) { c.OwnerReferences = ownedBy(volume, "DataVolume") })
			w.setPhase(volume, cdiv1.Succeeded)
		case source.HTTP != nil && strings.HasSuffix(source.HTTP.URL, "typo"):
			if len(volume.Status.Conditions) == 0 {
				edit(w.target, volume, func(v *cdiv1.DataVolume) {
					v.Status.Conditions = []cdiv1.DataVolumeCondition{
						{Type: cdiv1.DataVolumeRunning, Status: corev1.ConditionFalse, Reason: "Error"},
					}
				})
			}
		case source.PVC == nil:
			w.setPhase(volume, cdiv1.Succeeded)
		default:
			from := get[*cdiv1.DataVolume](w.target, source.PVC.Name)
			if from != nil && from.Status.Phase == cdiv1.Succeeded {
				w.setPhase(volume, cdiv1.Succeeded)
			}
		}
	}
}

func (w *world) setPhase(volume *cdiv1.DataVolume, phase cdiv1.DataVolumePhase) {
	edit(w.target, volume, func(v *cdiv1.DataVolume) { v.Status.Phase = phase })
}

// collectTarget is the garbage collector, and the protection of a PVC that a guest has open.
func (w *world) collectTarget() {
	for running := range each[*instance](w.target) {
		if orphaned[*virtualMachine](w.target, running) {
			w.target.remove(running)
		}
	}
	for volume := range each[*cdiv1.DataVolume](w.target) {
		if orphaned[*virtualMachine](w.target, volume) {
			w.target.remove(volume)
		}
	}
	for pvc := range each[*claim](w.target) {
		switch {
		case pvc.DeletionTimestamp == nil && orphaned[*cdiv1.DataVolume](w.target, pvc):
			markDeleted(w.target, pvc)
		case pvc.DeletionTimestamp != nil && get[*instance](w.target, strings.TrimSuffix(pvc.Name, "-root")) == nil:
			w.target.remove(pvc)
		}
	}
}
