package observe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func describeBoot(machine kube.Machine) lifecycle.Boot {
	vm, instance := machine.VM, machine.Instance
	boot := lifecycle.Boot{Revision: bootRevision(vm)}
	// The renderer writes the two together.
	boot.Timeout, _ = time.ParseDuration(cmp.Or(vm.Annotations[contract.AnnotationBootTimeout], "0"))
	if instance != nil {
		boot.Started = bootRevision(instance)
		boot.Runs = instance.IsRunning() && instance.DeletionTimestamp == nil
		// The VM's own Ready may still be that of its last instance.
		boot.Ready = boot.Runs && slices.ContainsFunc(instance.Status.Conditions, kube.IsReady)
	}
	if machine.On() && !boot.Runs {
		boot.Stall = stall(vm)
	}
	if !boot.Ready {
		boot.Trouble = cmp.Or(Trouble(vm), fmt.Sprintf("the VM is %s; %s", vm.Status.PrintableStatus, describe(vm)))
	}
	return boot
}

func bootRevision(object metav1.Object) string {
	return object.GetAnnotations()[contract.AnnotationBoot] + object.GetAnnotations()[contract.AnnotationBootInputs]
}

func describe(vm *kubevirtv1.VirtualMachine) string {
	return "read `kubectl describe vm -n " + vm.Namespace + " " + vm.Name + "` on the target"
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

// stall is why KubeVirt cannot start a VM, if it says. health/lua/guest.lua reads the same conditions.
func stall(vm *kubevirtv1.VirtualMachine) string {
	if failure := Failure(vm); failure != "" {
		return failure
	}
	var detail, refusal string
	for _, c := range vm.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionFalse, c.Message == "":
		case c.Type == "Synchronized" && c.Reason != "BackendStorageNotReady":
			refusal = Brief(c.Message)
		case c.Reason == corev1.PodReasonUnschedulable, detail == "" && c.Type == kubevirtv1.VirtualMachineReady:
			detail = " (" + Brief(c.Message) + ")"
		}
	}
	if remedy, stalled := vmStalls[vm.Status.PrintableStatus]; stalled {
		return fmt.Sprintf("the VM cannot start: %s%s; %s, or %s", vm.Status.PrintableStatus, detail, remedy, describe(vm))
	}
	if refusal != "" && vm.Status.PrintableStatus != kubevirtv1.VirtualMachineStatusRunning {
		return fmt.Sprintf("the VM cannot start: %s; check the namespace's quotas and policies, or %s", refusal, describe(vm))
	}
	return ""
}

// Trouble is what keeps a VM that is switched on from being ready, if KubeVirt shows it.
func Trouble(vm *kubevirtv1.VirtualMachine) string {
	if vm.Status.PrintableStatus == kubevirtv1.VirtualMachineStatusRunning && !vm.Status.Ready {
		return cmp.Or(stall(vm), "the VM runs but is not ready; check the guest's console and its readiness probe")
	}
	return stall(vm)
}
