package observe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

func TestTrouble(t *testing.T) {
	type conditions = []kubevirtv1.VirtualMachineCondition
	halted := kubevirtv1.VirtualMachineCondition{
		Type: kubevirtv1.VirtualMachineReady, Status: corev1.ConditionFalse, Message: "VMI does not exist",
	}
	for name, c := range map[string]struct {
		status kubevirtv1.VirtualMachineStatus
		want   string
	}{
		"halted": {
			status: kubevirtv1.VirtualMachineStatus{PrintableStatus: "Stopped", Conditions: conditions{halted}},
		},
		"running": {status: kubevirtv1.VirtualMachineStatus{PrintableStatus: "Running", Ready: true}},
		"a refused disk": {kubevirtv1.VirtualMachineStatus{PrintableStatus: "Stopped", Conditions: conditions{
			halted, {Type: kubevirtv1.VirtualMachineFailure, Status: corev1.ConditionTrue, Message: "not authorized"},
		}}, "cannot start: not authorized; correct that in Git"},
		"no room": {kubevirtv1.VirtualMachineStatus{PrintableStatus: "ErrorUnschedulable", Conditions: conditions{
			halted, {
				Type:    "PodScheduled",
				Status:  corev1.ConditionFalse,
				Reason:  "Unschedulable",
				Message: "Insufficient memory.",
			},
		}}, "ErrorUnschedulable (Insufficient memory); check its resources"},
		"a quota": {kubevirtv1.VirtualMachineStatus{PrintableStatus: "Starting", Conditions: conditions{
			halted,
			{Type: "Synchronized", Status: corev1.ConditionFalse, Reason: "FailedCreate", Message: "exceeded quota"},
		}}, "cannot start: exceeded quota"},
		"no image":  {kubevirtv1.VirtualMachineStatus{PrintableStatus: "ImagePullBackOff"}, "pull secret"},
		"not ready": {kubevirtv1.VirtualMachineStatus{PrintableStatus: "Running"}, "readiness probe"},
	} {
		t.Run(name, func(t *testing.T) {
			got := Trouble(&kubevirtv1.VirtualMachine{Status: c.status})
			assert.Equal(t, c.want != "", got != "")
			assert.Contains(t, got, c.want)
		})
	}
}
