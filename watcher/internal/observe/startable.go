package observe

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

// whyNotStartable is what would keep the VM from starting, apart from its own
// disks. KubeVirt looks for most of it only at power-on, in somebody's lease.
func (r *Replica) whyNotStartable(target *kube.Reader) lifecycle.Problem {
	if failure := Failure(r.VM); failure != "" {
		return lifecycle.Fault(contract.ReasonVMCannotStart, "%s", failure)
	}
	for _, claim := range r.Claims {
		// KubeVirt would use it by its label, and a reset would not wipe it.
		state := claim != nil && claim.DeletionTimestamp == nil && kube.HasStateOf(claim, r.VM.Name)
		if state && !metav1.IsControlledBy(claim, r.VM) && !r.Facts.VM.Reuse {
			return lifecycle.Fault(contract.ReasonVMCannotStart,
				"PVC %s/%s has the TPM or EFI state of another VM of this name; delete it", claim.Namespace, claim.Name)
		}
	}
	for _, need := range kube.Needs(r.VM) {
		if r.Template(need.Name) != nil && need.Kind == kube.NeedClaim {
			continue
		}
		// A reader each, since the watcher need not be allowed to read every kind.
		read := target.Cached()
		switch present := exists(read, need); {
		case r.noteSyncing(read.Err()):
			return lifecycle.Await(contract.ReasonVMNotReported, "reading the target")
		case !present && read.Err() == nil:
			return lifecycle.Fault(contract.ReasonVMCannotStart,
				"the VM cannot start without %s %s/%s; create it, or correct its name in Git",
				need.Kind, r.VM.Namespace, need.Name)
		}
	}
	if r.VM.Status.PrintableStatus == "" {
		return lifecycle.Await(contract.ReasonVMNotReported,
			"waiting for KubeVirt to report on VirtualMachine %s/%s; check that virt-controller runs",
			r.VM.Namespace, r.VM.Name)
	}
	return lifecycle.Problem{}
}

func exists(read *kube.Reader, need kube.Need) bool {
	switch need.Kind {
	case kube.NeedSecret:
		return kube.Secrets.Get(read, need.Name) != nil
	case kube.NeedConfigMap:
		return kube.ConfigMaps.Get(read, need.Name) != nil
	}
	return kube.Claims.Get(read, need.Name) != nil || kube.Volumes.Get(read, need.Name) != nil
}

// Failure is KubeVirt's own word that a VM cannot start. Such a VM still reads Stopped.
func Failure(vm *kubevirtv1.VirtualMachine) string {
	for _, c := range vm.Status.Conditions {
		if c.Type == kubevirtv1.VirtualMachineFailure && c.Status == corev1.ConditionTrue {
			return fmt.Sprintf("the VM cannot start: %s; correct that in Git, or %s",
				Brief(cmp.Or(c.Message, c.Reason)), describe(vm))
		}
	}
	return ""
}
