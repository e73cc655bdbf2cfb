//go:build live

package live_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/test/cluster"
)

const managementNamespace, targetNamespace = "jumpstarter-lab", "my-vms"

// lab is both clusters with all that runs on them, as the docs have a user set it up.
type lab struct {
	t *testing.T
	// folder has copies of manifests/ and examples/.
	folder
	management, target cluster.Side
	// gitServer and a repository's path make the URL that Argo CD reads it by.
	gitServer string

	jumpstarter *daemon
	argoCD      *daemon
	storage     *storage
}

// in returns the lab as a subtest sees it.
func (l *lab) in(t *testing.T) *lab {
	sub := *l
	sub.t, sub.folder.t, sub.management.T, sub.target.T = t, t, t, t
	return &sub
}

// newLab prepares the user's folder and variables. A lab that is kept has its logs and certificates already.
func newLab(t *testing.T, kept bool) *lab {
	log.SetLogger(logr.Discard())
	l := &lab{t: t, folder: folder{t, scratch}, gitServer: "file://"}
	if !kept {
		require.NoError(t, os.RemoveAll(logDir(t)))
		l.writeCertificates()
	}
	require.NoError(t, os.MkdirAll(logDir(t), 0o755))
	l.run("cp -R " + cluster.Root(t) + "/{examples,manifests} .; mkdir -p bin; ln -sf " + program("argocd") + " bin")
	t.Setenv("PATH", strings.Join([]string{filepath.Dir(cluster.Binary(t)), scratch + "/bin", os.Getenv("PATH")}, ":"))
	t.Setenv("KUBECONFIG", filepath.Join(scratch, "kubeconfig"))
	// Go's folders stay where they are when the home folder moves.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
		t.Setenv(name, strings.TrimSpace(l.run("go env "+name)))
	}
	t.Setenv("HOME", scratch)
	l.run("git config --global user.name lab; git config --global user.email lab@example.com")
	return l
}

// startStandInLab starts two clusters whose nodes are stand-ins, and installs jumpset.
func startStandInLab(t *testing.T) *lab {
	l := newLab(t, false)
	l.buildImage()
	l.management = l.startCluster("management", l.jumpstarterCRDs()).NewSide(t, managementNamespace)
	l.target = l.startCluster("target", l.virtualizationCRDs()).NewSide(t, targetNamespace)
	l.management.Run("label", "namespace", l.management.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	cluster.WriteContexts(os.Getenv("KUBECONFIG"), l.management, l.target)

	l.startVirtualization()
	l.startTargetNode()
	l.startJumpstarter()
	l.startManagementNode()
	l.startArgoCD()
	l.walk()
	return l
}

func (l *lab) startCluster(name string, crds envtest.CRDInstallOptions) *cluster.Cluster {
	c := cluster.Start(l.t, func(env *envtest.Environment) {
		crds.MaxTime = patience
		env.CRDInstallOptions = crds
		server := env.ControlPlane.GetAPIServer()
		server.Address, server.Port = host, map[string]string{"management": "6443", "target": "6444"}[name]
		server.Out = logFile(l.t, name+"-apiserver")
		server.Err = server.Out
		server.Configure().Set("bind-address", host).Set("advertise-address", host).
			Disable("disable-admission-plugins").
			// On loopback, so that the stand-in for kube-proxy can listen on a cluster IP.
			Set("service-cluster-ip-range", "127.1.0.0/16").
			// With these, the API server passes KubeVirt's subresources on to virt-api.
			Set("proxy-client-cert-file", certFile).Set("proxy-client-key-file", keyFile).
			Set("requestheader-client-ca-file", caFile).Set("requestheader-allowed-names", certName).
			Set("requestheader-username-headers", "X-Remote-User").Set("requestheader-group-headers", "X-Remote-Group").
			Set("requestheader-extra-headers-prefix", "X-Remote-Extra-")
	})
	c.StartControllers(l.t, "garbagecollector", "deployment", "replicaset",
		"namespace", "serviceaccount", "serviceaccount-token",
		"root-ca-cert-publisher", "persistentvolume-binder", "pvc-protection", "pv-protection")
	startDaemon(l.t, name+"-scheduler", nil, "kube-scheduler", "--kubeconfig", c.Kubeconfig,
		"--secure-port=0", "--leader-elect=false")
	return c
}

const nodeName = "node"

// addNode gives a cluster one node, with room for anything.
func addNode(side cluster.Side) {
	room := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{
		corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage,
		"devices.kubevirt.io/kvm", "devices.kubevirt.io/tun", "devices.kubevirt.io/vhost-net",
	} {
		room[name] = resource.MustParse("1000Gi")
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{
			corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			"kubevirt.io/schedulable": "true", "machine-type.node.kubevirt.io/q35": "true",
		}},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	require.NoError(side.T, side.Create(context.Background(), node))
	require.NoError(side.T, cluster.Edit(side, node, func(node *corev1.Node) { node.Spec.Taints = nil }))
}
