//go:build e2e

package hosts_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/manual"
)

const image = "registry.example.com/jumpset:v1"

// server is an API server that warns of whatever restricted Pod Security forbids.
type server struct {
	*cluster.Cluster
	namespaces map[string]bool
}

// accepts applies objects under strict validation, and fails on any warning.
func (s server) accepts(t *testing.T, objects map[string]*unstructured.Unstructured) {
	t.Helper()
	var stream strings.Builder
	for _, object := range objects {
		if namespace := cmp.Or(object.GetNamespace(), "default"); !s.namespaces[namespace] {
			s.namespaces[namespace] = true
			s.Kubectl(t, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "`+namespace+
				`", "labels": {"pod-security.kubernetes.io/warn": "restricted"}}}`, "apply", "--server-side", "-f", "-")
		}
		require.NoError(t, json.NewEncoder(&stream).Encode(object))
	}
	s.Kubectl(t, stream.String(), "apply", "--server-side", "--dry-run=server",
		"--validate=strict", "--warnings-as-errors", "-f", "-")
}

func TestAnAPIServerAcceptsWhatIsShipped(t *testing.T) {
	s := server{cluster.Start(t), map[string]bool{}}
	w := newWorkspace(t)
	_, err := envtest.InstallCRDs(s.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{
		cluster.Schemaless("monitoring.coreos.com", "v1", "PodMonitor", "podmonitors"),
		cluster.Schemaless("monitoring.coreos.com", "v1", "PrometheusRule", "prometheusrules"),
	}, MaxTime: time.Minute})
	require.NoError(t, err)
	for name := range w.files("manifests") {
		if path.Base(name) != "kustomization.yaml" {
			continue
		}
		// A component alone builds to nothing.
		if build := "kustomize build manifests/" + path.Dir(name); w.run(build) != "" {
			s.accepts(t, w.objects(build))
		}
	}
	for _, example := range []string{dev, prod, "examples/argocd/pool"} {
		s.accepts(t, w.objects("jumpset render --strict -f "+example))
	}
	t.Run("argocd", func(t *testing.T) { checkArgoCDComponent(withInstall(t, "argocd"), s) })
	t.Run("openshift-gitops", func(t *testing.T) { checkOpenShiftComponent(withInstall(t, "openshift-gitops"), s) })
}

// withInstall returns a workspace whose install/ uses the component of that name.
func withInstall(t *testing.T, name string) workspace {
	w := newWorkspace(t)
	require.NoError(t, os.CopyFS(w.path("install"), os.DirFS(filepath.Join("testdata", name))))
	return w
}

func checkArgoCDComponent(w workspace, s server) {
	objects := w.objects("kustomize build install")
	s.accepts(w.T, objects)

	want := health.Config()
	want["url"] = "https://argocd.example.com"
	assert.Equal(w, want, as[corev1.ConfigMap](w.T, objects["ConfigMap/argocd/argocd-cm"]).Data)

	containers := as[appsv1.Deployment](w.T,
		objects["Deployment/argocd/argocd-repo-server"]).Spec.Template.Spec.Containers
	require.Len(w, containers, 2)
	assert.Equal(w, []string{image, "argocd"}, []string{containers[0].Image, containers[1].Image})
}

// argoCD is the part of the operator's resource that the component adds to.
type argoCD struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ApplicationSet struct {
			Enabled bool `json:"enabled"`
		} `json:"applicationSet"`
		ExtraConfig map[string]string `json:"extraConfig"`
		Repo        struct {
			InitContainers    []corev1.Container `json:"initContainers"`
			SidecarContainers []corev1.Container `json:"sidecarContainers"`
			Volumes           []corev1.Volume    `json:"volumes"`
		} `json:"repo"`
	} `json:"spec"`
}

func checkOpenShiftComponent(w workspace, s server) {
	objects := w.objects("kustomize build install")
	require.Len(w, objects, 2)
	fresh := as[argoCD](w.T, objects["ArgoCD/openshift-gitops/fresh"]).Spec
	assert.Equal(w, health.Config(), fresh.ExtraConfig)
	assert.True(w, fresh.ApplicationSet.Enabled)
	require.Len(w, fresh.Repo.InitContainers, 1)
	require.Len(w, fresh.Repo.SidecarContainers, 1)
	assert.Equal(w, image, fresh.Repo.InitContainers[0].Image)
	assert.True(w, slices.ContainsFunc(fresh.Repo.SidecarContainers[0].VolumeMounts,
		func(mount corev1.VolumeMount) bool { return mount.MountPath == pluginConfigPath }))

	used := as[argoCD](w.T, objects["ArgoCD/openshift-gitops/in-use"]).Spec
	assert.Contains(w, used.ExtraConfig, "url")
	assert.Equal(w, fresh.Repo.InitContainers, used.Repo.InitContainers[1:], "what it had comes first")
	assert.Equal(w, fresh.Repo.SidecarContainers, used.Repo.SidecarContainers[1:])
	assert.Equal(w, fresh.Repo.Volumes, used.Repo.Volumes[1:])

	w.run("kustomize build install > built.yaml; mv built.yaml install/argocd.yaml")
	assert.Equal(w, objects, w.objects("kustomize build install"), "a second pass adds nothing")

	// The operator fills in the sidecar's image and brings two volumes.
	pod := corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: fresh.Repo.InitContainers,
		Containers:     fresh.Repo.SidecarContainers,
		Volumes:        append(fresh.Repo.Volumes, corev1.Volume{Name: "var-files"}, corev1.Volume{Name: "plugins"}),
	}}
	pod.APIVersion, pod.Kind, pod.Name, pod.Spec.Containers[0].Image = "v1", "Pod", "repo-server", "argocd"
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&pod)
	require.NoError(w, err)
	s.accepts(w.T, map[string]*unstructured.Unstructured{pod.Name: {Object: content}})
}

// The commands of each example's README, in order.
func TestExampleReadmesWork(t *testing.T) {
	for name, want := range map[string]string{
		"kustomize": "name: prod-fedora-1", "kpt": "virtualmachine_fedora-2.yaml", "argocd": "kind: VirtualMachine",
	} {
		commands := manual.Read(t, "examples/"+name+"/README.md").Blocks("sh")[0]
		assert.Contains(t, newWorkspace(t).run(commands), want)
	}
}
