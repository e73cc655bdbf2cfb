package health

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestOtherObjectsKeepArgoCDsAnswers(t *testing.T) {
	const (
		ready    = `conditions: [{type: Ready, status: "True"}]`
		notReady = `conditions: [{type: Ready, status: "False", message: why}]`
		paused   = `conditions: [{type: Ready, status: "True"}, {type: Paused, status: "True", message: why}]`
		failing  = `conditions: [{type: Running, status: "False", reason: Error, message: why}]`
	)
	for kind, rows := range map[schema.GroupVersionKind][]row{
		vm: {
			{``, Progressing, "No status available"},
			{`printableStatus: Stopped`, Progressing, "Stopped"},
			{ready, Healthy, "Running"},
			{notReady, Suspended, "Stopped"},
			{`created: true, ` + notReady, Progressing, "Starting"},
			{`printableStatus: CrashLoopBackOff, ` + notReady, Suspended, "CrashLoopBackOff"},
			{`printableStatus: Running, ` + paused, Suspended, "Paused"},
		},
		vmi: {
			{``, Progressing, "No status available"},
			{`phase: Scheduling, ` + notReady, Progressing, "Scheduling"},
			{`phase: Running`, Progressing, "Running"},
			{`phase: Running, ` + ready, Healthy, "Running"},
			{`phase: Running, ` + notReady, Degraded, "why"},
			{`phase: Running, ` + paused, Suspended, "why"},
			{`phase: Succeeded`, Suspended, "Succeeded"},
			{`phase: Failed`, Degraded, "Failed"},
			{`phase: Unknown`, Unknown, "Unknown"},
		},
		disk: {
			{``, Progressing, "No status available"},
			{`phase: WaitForFirstConsumer`, Progressing, "WaitForFirstConsumer"},
			{`phase: Succeeded, ` + failing, Healthy, "Succeeded"},
			{`phase: Paused, ` + failing, Suspended, "Paused"},
			{`phase: ImportInProgress, ` + failing, Degraded, "why"},
			{`phase: Failed`, Degraded, "Failed"},
			{`phase: Unknown`, Degraded, "Unknown"},
		},
		exporter: {{`exporterStatus: AfterLeaseHookFailed`, Healthy, ""}},
	} {
		for _, r := range rows {
			assert.Equal(t, Result{r.want, r.message}, assess(t, foreign(t, kind, r.status)),
				"%s {%s}", kind.Kind, r.status)
		}
	}
}

// Argo CD's own fixtures are not part of this repository; the table above is.
func TestArgoCDsFixturesAgree(t *testing.T) {
	lists, err := filepath.Glob("../../shared/outside/argocd-health/*/health_test.yaml")
	require.NoError(t, err)
	if len(lists) == 0 {
		t.Skip("Argo CD's fixtures are not beside this checkout")
	}
	for _, path := range lists {
		var list struct {
			Tests []struct {
				InputPath    string `json:"inputPath"`
				HealthStatus Result `json:"healthStatus"`
			} `json:"tests"`
		}
		readYAML(t, path, &list)
		require.NotEmpty(t, list.Tests)
		for _, test := range list.Tests {
			var object unstructured.Unstructured
			readYAML(t, filepath.Join(filepath.Dir(path), test.InputPath), &object.Object)
			assert.Equal(t, test.HealthStatus, assess(t, &object), "%s %s", object.GetKind(), test.InputPath)
		}
	}
}

func readYAML(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(data, into))
}
