package observe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func describeBoot(vm *kubevirtv1.VirtualMachine, instance *kubevirtv1.VirtualMachineInstance) lifecycle.Boot {
	boot := lifecycle.Boot{Revision: vm.Annotations[contract.AnnotationBoot]}
	if instance != nil {
		boot.Started = instance.Annotations[contract.AnnotationBoot]
	}
	if boot.Revision == "" {
		return boot
	}
	// The renderer writes the two together.
	boot.Timeout, _ = time.ParseDuration(vm.Annotations[contract.AnnotationBootTimeout])
	// The VM's own Ready may still be that of its last instance.
	boot.Ready = instance != nil && instance.DeletionTimestamp == nil &&
		slices.ContainsFunc(instance.Status.Conditions, kube.IsReady)
	if !boot.Ready {
		boot.Trouble = cmp.Or(Trouble(vm), fmt.Sprintf(
			"the VM is %s; read `kubectl describe vm -n %s %s` on the target, or raise bootTimeout",
			vm.Status.PrintableStatus, vm.Namespace, vm.Name))
	}
	return boot
}

// vmStalls are the printable statuses that last until a person acts.
var vmStalls = map[kubevirtv1.VirtualMachinePrintableStatus]string{
	kubevirtv1.VirtualMachineStatusCrashLoopBackOff: "check its boot disk and firmware",
	kubevirtv1.VirtualMachineStatusUnschedulable:    "check its resources and placement against the target's nodes",
	kubevirtv1.VirtualMachineStatusErrImagePull:     "check its container disk's image and pull secret",
	kubevirtv1.VirtualMachineStatusImagePullBackOff: "check its container disk's image and pull secret",
	kubevirtv1.VirtualMachineStatusPvcNotFound:      "create the PVC that it attaches",
	kubevirtv1.VirtualMachineStatusDataVolumeError:  "check its disks' sources",
}

// Trouble is what keeps a VM that is switched on from being ready, if KubeVirt shows it.
func Trouble(vm *kubevirtv1.VirtualMachine) string {
	if failure := Failure(vm); failure != "" {
		return failure
	}
	describe := fmt.Sprintf("read `kubectl describe vm -n %s %s` on the target", vm.Namespace, vm.Name)
	var detail string
	for _, c := range vm.Status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Message != "" &&
			(c.Reason == corev1.PodReasonUnschedulable || detail == "" && c.Type == kubevirtv1.VirtualMachineReady) {
			detail = " (" + Brief(c.Message) + ")"
		}
	}
	if remedy, stalled := vmStalls[vm.Status.PrintableStatus]; stalled {
		return fmt.Sprintf("the VM cannot start: %s%s; %s, or %s", vm.Status.PrintableStatus, detail, remedy, describe)
	}
	if vm.Status.PrintableStatus == kubevirtv1.VirtualMachineStatusRunning && !vm.Status.Ready {
		return "the VM runs but is not ready; check the guest's console and its readiness probe"
	}
	return ""
}
