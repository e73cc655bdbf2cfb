//go:build e2e

// Package render tests the render command against a real API server and Helm.
package render

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/test/cluster"
)

func rendered(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command(cluster.Binary(t), append([]string{"render"}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

func inputs(t *testing.T) []string {
	root := cluster.Root(t)
	pools, err := filepath.Glob(filepath.Join(root, "examples", "*", "pool.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, pools)
	frozen, err := os.ReadFile(filepath.Join(root, "render", "testdata", "frozen", "input.yaml"))
	require.NoError(t, err)
	// This is the changelog's step for input that a later release finds fault with.
	paths := []string{save(t, "frozen.yaml", strings.ReplaceAll(string(frozen), "kind: VirtualTargetClass\nmetadata: {",
		"kind: VirtualTargetClass\nmetadata: {annotations: {gitops.jumpstarter.dev/accept: cloud-init-ignored}, "))}
	for _, pool := range pools {
		paths = append(paths, filepath.Dir(pool))
	}
	// Jumpstarter's own guide, where it lies beside the repository.
	guide := filepath.Join(root, "..", "shared", "spec", "inputs")
	if _, err := os.Stat(guide); err == nil {
		paths = append(paths, guide)
	}
	return paths
}

func TestARealServerAcceptsEveryExample(t *testing.T) {
	server := cluster.Start(t)
	for _, name := range []string{"jumpstarter-lab", "lab", "my-vms", "vms", "images"} {
		server.Kubectl(t, "", "create", "namespace", name, "--save-config")
		server.Kubectl(t, "", "label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted",
			"pod-security.kubernetes.io/warn=restricted")
	}
	for _, path := range inputs(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			server.Kubectl(t, "", "apply", "--validate=strict", "--dry-run=server",
				"-f", path) // the input suits upstream's CRDs too

			manifests := rendered(t, "", "-f", path)
			_, warnings, err := server.TryKubectl(t, manifests, "apply", "--validate=strict", "-f", "-")
			require.NoError(t, err)
			assert.Empty(t, warnings)
			assert.Empty(t, server.Kubectl(t, manifests, "diff", "-f", "-"))

			list := rendered(t, "", "-f", path, "-o", "json")
			assert.Empty(t, server.Kubectl(t, list, "diff", "-f", "-"))
			checkPodsAreAdmitted(t, server, list)
		})
	}
}

// checkPodsAreAdmitted creates each Deployment's pod, as its ReplicaSet would.
func checkPodsAreAdmitted(t *testing.T, server *cluster.Cluster, list string) {
	var objects struct{ Items []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(list), &objects))
	var pods []byte
	for _, item := range objects.Items {
		var deployment appsv1.Deployment
		if json.Unmarshal(item, &deployment) != nil || deployment.Kind != "Deployment" {
			continue
		}
		pod := corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: deployment.ObjectMeta,
			Spec:       deployment.Spec.Template.Spec,
		}
		text, err := json.Marshal(pod)
		require.NoError(t, err)
		pods = append(pods, text...)
	}
	server.Kubectl(t, string(pods), "create", "--dry-run=server", "-f", "-")

	_, _, err := server.TryKubectl(t, strings.ReplaceAll(string(pods), `"runAsNonRoot":true`, `"runAsNonRoot":false`),
		"create", "--dry-run=server", "-f", "-")
	require.ErrorContains(t, err, "violates PodSecurity", "the namespace must be enforcing")
}

func TestWhatKubectlSavesRendersTheSame(t *testing.T) {
	server, example := cluster.Start(t), filepath.Join(cluster.Root(t), "examples", "ubuntu")
	server.Kubectl(t, "", "create", "namespace", "jumpstarter-lab")
	server.Kubectl(t, "", "apply", "-f", example)
	kinds := "virtualtargetclasses,exportersets"
	server.Kubectl(t, "", "-n", "jumpstarter-lab", "annotate", kinds, "--all", "argocd.argoproj.io/tracking-id=old")
	for _, format := range []string{"yaml", "json"} {
		saved := server.Kubectl(t, "", "-n", "jumpstarter-lab", "get", kinds, "-o", format, "--show-managed-fields")
		assert.Equal(t, rendered(t, "", "-f", example), rendered(t, saved, "-f", "-"))
	}
}

// The AppProject of `jumpset init` allows no cluster-scoped kind, and its Applications are strict.
func TestEveryExampleSuitsTheShippedApplications(t *testing.T) {
	examples, err := filepath.Glob(filepath.Join(cluster.Root(t), "examples", "*", "pool.yaml"))
	require.NoError(t, err)
	for _, file := range examples {
		cmd := exec.Command(cluster.Binary(t), "render", "--strict", "-o", "json", "-f", filepath.Dir(file))
		var findings strings.Builder
		cmd.Stderr = &findings
		text, err := cmd.Output()
		require.NoError(t, err, file)
		assert.Empty(t, findings.String(), "a note would mean a driver that upstream lacks")
		var objects metav1.PartialObjectMetadataList
		require.NoError(t, json.Unmarshal(text, &objects))
		for _, object := range objects.Items {
			assert.Contains(t, []string{"jumpstarter-lab", "my-vms"}, object.Namespace,
				"%s: %s %s", file, object.Kind, object.Name)
		}
	}
}
