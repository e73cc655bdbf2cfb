//go:build live

package live_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kustomize "sigs.k8s.io/kustomize/api/types"

	"github.com/jumpset/jumpset/test/cluster"
)

const (
	argoCDNamespace = "argocd"
	argoCDServer    = "127.0.0.1:7080"
	repoServer      = "127.0.0.1:7081"
	redis           = "127.0.0.1:6379"
)

// startArgoCD installs Argo CD with nothing of jumpset's. Its programs run beside their
// pods, each as its ServiceAccount.
func (l *lab) startArgoCD() {
	argo := l.management.NewSide(l.t, argoCDNamespace)
	l.run("kubectl -n argocd apply --server-side --force-conflicts -f " + source(argoCDInstall))
	plugins := container{pod: repoServerPod()}.volume("plugins")

	start := func(name string, flags ...string) *daemon {
		return startDaemon(l.t, "argocd-"+name, []string{
			"ARGOCD_BINARY_NAME=argocd-" + name, "KUBECONFIG=" + argo.AccountKubeconfig("argocd-"+name),
			"ARGOCD_FAKE_IN_CLUSTER=true",
			"PATH=" + os.Getenv("PATH") + ":" + source(argoCDHelpers),
			"ARGOCD_PLUGINSOCKFILEPATH=" + plugins, "ARGOCD_GPG_ENABLED=false",
			"ARGOCD_ASK_PASS_SOCK=" + scratch + "/ask-pass", "ARGOCD_SSH_DATA_PATH=" + scratch,
			"ARGOCD_TLS_DATA_PATH=" + scratch,
		}, append([]string{program("argocd")}, flags...)...)
	}
	startDaemon(l.t, "redis", nil, "redis-server", "--bind", "127.0.0.1", "--save", "")
	start("server", "--address=127.0.0.1", "--port=7080", "--metrics-port=7090", "--insecure", "--disable-auth",
		"--redis", redis, "--repo-server", repoServer, "--dex-server=127.0.0.1:5556")
	awaitListener(l.t, argoCDServer)
	start("repo-server", "--address=127.0.0.1", "--port=7081", "--metrics-port=7091", "--redis", redis)
	l.argoCD = start("application-controller", "--metrics-port=7092", "--redis", redis,
		"--repo-server", repoServer, "--commit-server=127.0.0.1:7086")
	start("applicationset-controller", "--argocd-repo-server", repoServer,
		"--metrics-addr=127.0.0.1:7093", "--probe-addr=127.0.0.1:7094", "--webhook-addr=127.0.0.1:7095")

	l.t.Setenv("ARGOCD_OPTS", "--server "+argoCDServer+" --plaintext")
	awaitListener(l.t, repoServer)
}

func repoServerPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: argoCDNamespace, Name: "argocd-repo-server", UID: "argocd"},
	}
}

// startSidecar runs the container that has been added to the repo server.
func (l *lab) startSidecar() {
	argo, pod := l.management, repoServerPod()
	argo.Namespace = argoCDNamespace
	pod.Spec = cluster.Get[appsv1.Deployment](argo, pod.Name).Spec.Template.Spec
	sidecar := pod.Spec.Containers[slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Image == image
	})]
	c := container{side: argo, pod: pod, spec: sidecar}
	require.NoError(l.t, c.mountVolumes(context.Background()))
	// As Argo CD's init container does.
	l.run("cp " + program("argocd") + " " + filepath.Join(c.volume("var-files"), "argocd-cmp-server"))

	var podman []string
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "CONTAINERS_") {
			podman = append(podman, variable)
		}
	}
	startDaemon(l.t, "argocd-plugin", podman, c.command().Args...)
	eventually(l.t, "the plugin's socket", func(collect *assert.CollectT) {
		assert.FileExists(collect, filepath.Join(c.volume("plugins"), "jumpset.sock"))
	})
}

// theComponentFits is the other way to add the plugin, on Argo CD's own manifests.
func theComponentFits(l *lab) {
	l.writeYAML("my-argocd/kustomization.yaml", kustomize.Kustomization{
		Namespace: argoCDNamespace, Resources: []string{"install.yaml"},
		Components: []string{"../manifests/argocd"}, Images: imageOverride,
	})
	built := l.run("cp " + source(argoCDInstall) + " my-argocd; kustomize build my-argocd")
	assert.Contains(l.t, built, "image: "+image)
	assert.Contains(l.t, built, "resource.customizations.health.kubevirt.io_VirtualMachine")
	l.run("kubectl apply --server-side --force-conflicts --dry-run=server -k my-argocd")
}
