package health

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumpset/jumpset/internal/contract"
)

func TestSandboxIsAsStrictAsArgoCDs(t *testing.T) {
	for script, want := range map[string]string{
		`return {status = string.upper("a"), message = ""}`: "key 'upper'",
		`return {status = ("a"):upper(), message = ""}`:     "key 'upper'",
		`return {status = math.floor(1), message = ""}`:     "key 'floor'",
		`return {status = io.read(), message = ""}`:         "key 'read'",
		`return require("os").getenv("HOME")`:               "non-function",
		`return os.time()`:                                  "key 'time'",
		`while true do end`:                                 "deadline exceeded",
		`return "Healthy"`:                                  "returned a string",
		`return {status = "Healthy", message = 1}`:          "without a status and a message",
	} {
		_, err := run(t.Context(), script, nil)
		assert.ErrorContains(t, err, want, script)
	}
}

// field draws from wellFormed, or now and then a value of the wrong type.
func field(wellFormed *rapid.Generator[any]) *rapid.Generator[any] {
	junk := rapid.SampledFrom([]any{
		nil, true, false, int64(3), 0.5, "", "text", []any{}, []any{nil, "a"}, map[string]any{},
	})
	return rapid.OneOf(wellFormed, wellFormed, wellFormed, junk)
}

func oneOf(values ...any) *rapid.Generator[any] { return field(rapid.SampledFrom(values)) }

func record(fields map[string]*rapid.Generator[any]) *rapid.Generator[any] {
	return field(rapid.Custom(func(t *rapid.T) any {
		value := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			value[name] = fields[name].Draw(t, name)
		}
		return value
	}))
}

func TestNoScriptRaises(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "1000"))
	type fields = map[string]*rapid.Generator[any]
	condition := record(fields{
		"type": oneOf("Ready", "Paused", "Failure", "Synchronized", "PodScheduled",
			"Running", "Bound", "Online", "RestartRequired"),
		"status":  oneOf("True", "False", "Unknown"),
		"reason":  oneOf("Error", "Unschedulable", "PausedIOError", "CloneWithoutSource"),
		"message": oneOf("why"),
	})
	status := record(fields{
		"conditions": field(rapid.SliceOfN(condition, 0, 4).AsAny()),
		"phase": oneOf("Running", "Succeeded", "Failed", "Unknown",
			"Pending", "Paused", "WaitForFirstConsumer"),
		"printableStatus": oneOf("Stopped", "Starting", "ErrImagePull", "Provisioning"),
		"startFailure":    record(fields{"consecutiveFailCount": oneOf(int64(2))}),
		"created":         oneOf(true),
		"reason":          oneOf("why"),
		"progress":        oneOf("N/A", "5.00%"),
		"restartCount":    oneOf(int64(0), int64(7)),
		"exporterStatus":  oneOf("Offline", "AfterLeaseHookFailed"),
		"statusMessage":   oneOf("why"),
	})
	metadata := record(fields{
		"labels": record(fields{contract.LabelSet: oneOf("pool")}),
		"annotations": record(fields{
			contract.AnnotationState: oneOf("Failed", "Waiting", "Standby"), contract.AnnotationCause: oneOf("why"),
		}),
	})
	rapid.Check(t, func(rt *rapid.T) {
		object := map[string]any{"metadata": metadata.Draw(rt, "metadata"), "status": status.Draw(rt, "status")}
		for kind, script := range scripts {
			result, err := run(t.Context(), script, object)
			require.NoError(rt, err, kind)
			require.Contains(rt, []Status{Healthy, Suspended, Progressing, Degraded, Unknown}, result.Status, kind)
		}
	})
}
