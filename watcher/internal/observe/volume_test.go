package observe

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/internal/contract"
)

func TestGoAndLuaJudgeADataVolumeAlike(t *testing.T) {
	type status = cdiv1.DataVolumeStatus
	notRunning := func(reason, message string, age time.Duration) status {
		return status{Phase: cdiv1.ImportScheduled, Conditions: []cdiv1.DataVolumeCondition{{
			Type: cdiv1.DataVolumeRunning, Status: corev1.ConditionFalse, Reason: reason, Message: message,
			LastHeartbeatTime: metav1.NewTime(time.Now().Add(-age)),
		}}}
	}
	const unschedulable, noSize = "Importer pod cannot be scheduled", "source/target size info missing"
	sound := map[string]status{
		"new": {},
		"done, after restarts": {
			Phase: cdiv1.Succeeded, RestartCount: 9, Conditions: notRunning("Error", "", 0).Conditions,
		},
		"waits for its first consumer":  {Phase: cdiv1.WaitForFirstConsumer},
		"waits to be populated":         {Phase: cdiv1.PendingPopulation},
		"its volume is on its way":      notRunning("Unschedulable", unschedulable, 9*time.Minute),
		"its source's volume is":        notRunning("Error", noSize, 9*time.Minute),
		"its importer is starting":      notRunning("ContainerCreating", "", time.Hour),
		"restarted, and making headway": {Phase: cdiv1.ImportInProgress, RestartCount: 5, Progress: "41.20%"},
	}
	failed := map[string]status{
		"unschedulable for long":  notRunning("Unschedulable", unschedulable, 11*time.Minute),
		"no source size for long": notRunning("Error", noSize, 11*time.Minute),
		"a 404":                   notRunning("Error", "expected status code 200, got 404", 0),
		"between two 404s":        {Phase: cdiv1.ImportInProgress, RestartCount: 1, Progress: "N/A"},
		"failed":                  {Phase: cdiv1.Failed},
		"unknown":                 {Phase: cdiv1.Unknown},
	}
	for _, reason := range failures {
		failed[reason] = notRunning(reason, "", 0)
	}
	for want, cases := range map[bool]map[string]status{false: sound, true: failed} {
		for name, c := range cases {
			assert.Equal(t, want, volumeFailure(c, time.Now()) != "", "Go: %s", name)
			assert.Equal(t, want, luaHealth(t, c) == health.Degraded, "Lua: %s", name)
		}
	}
}

func luaHealth(t *testing.T, status cdiv1.DataVolumeStatus) health.Status {
	volume := &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{contract.LabelSet: "pool"}}, Status: status,
	}
	volume.SetGroupVersionKind(cdiv1.SchemeGroupVersion.WithKind("DataVolume"))
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(volume)
	require.NoError(t, err)
	result, err := health.Assess(t.Context(), &unstructured.Unstructured{Object: content})
	require.NoError(t, err)
	return result.Status
}
