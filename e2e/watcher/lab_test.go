//go:build e2e

// Package watcher_test runs the jumpset binary between two real API servers,
// under the roles in manifests/. The files named standin_ play the parts of
// Argo CD, Jumpstarter, the kubelet, KubeVirt and CDI.
package watcher_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kustomize "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/e2e/internal/cluster"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

const (
	patience = 2 * time.Minute
	tick     = 150 * time.Millisecond
	// aWhile is long enough for the watcher to do what it must not.
	aWhile = 3 * time.Second
)

// site is a pair of clusters that tests share, each in namespaces of its own.
type site struct {
	management, target *cluster.Cluster
	labs               atomic.Int32
}

func startSite(t testing.TB) *site {
	s := &site{management: cluster.Start(t), target: cluster.Start(t)}
	s.management.StartControllers(t, "garbage-collector-controller", "deployment-controller", "replicaset-controller")
	s.target.StartControllers(t, "garbage-collector-controller", "persistentvolumeclaim-protection-controller", "serviceaccount-token-controller")
	cluster.Binary(t)
	return s
}

// run runs each test in a lab of its own.
func (s *site) run(t *testing.T, tests map[string]func(*testing.T, *lab)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s.newLab(t))
		})
	}
}

// side is one namespace of one cluster, as its administrator.
type side struct {
	*cluster.Cluster
	client.WithWatch
	t         testing.TB
	namespace string
}

// lab is a management namespace and a namespace for VMs, with jumpset's roles.
type lab struct {
	t                  testing.TB
	management, target side
	// kubeconfig is the file that the watcher runs with.
	kubeconfig string
	// drivers and own are the target's kubeconfigs for the drivers and the watcher.
	drivers, own *clientcmdapi.Config

	git   git
	world world
	// standIns is held while any stand-in runs.
	standIns sync.Mutex
}

func (s *site) newLab(t testing.TB) *lab {
	n := s.labs.Add(1)
	l := &lab{t: t, management: newSide(t, s.management, fmt.Sprint("lab-", n)), target: newSide(t, s.target, fmt.Sprint("vms-", n))}
	l.management.kubectl("label", "namespace", l.management.namespace, "pod-security.kubernetes.io/enforce=restricted")
	l.management.install("watcher")
	l.target.install("target")

	file, err := clientcmd.LoadFromFile(s.management.Kubeconfig)
	require.NoError(t, err)
	token := l.management.kubectl("create", "token", "jumpset-watcher")
	file.AuthInfos[file.Contexts[file.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: token}
	l.kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*file, l.kubeconfig))

	l.drivers, l.own = l.targetKubeconfig("drivers"), l.targetKubeconfig("watcher")
	l.setCredentials(l.drivers, l.own)
	return l
}

func newSide(t testing.TB, c *cluster.Cluster, namespace string) side {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, jumpstarter.AddToScheme, kubevirtv1.AddToScheme, cdiv1.AddToScheme)
	require.NoError(t, builder.AddToScheme(scheme))
	config := rest.CopyConfig(c.Config)
	config.QPS = -1
	admin, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	c.Kubectl(t, "", "create", "namespace", namespace)
	return side{c, admin, t, namespace}
}

func (s side) kubectl(args ...string) string {
	s.t.Helper()
	return s.Kubectl(s.t, "", append([]string{"-n", s.namespace}, args...)...)
}

// install applies a folder of manifests/ as docs/watcher.md says to.
func (s side) install(folder string) {
	dir := s.t.TempDir()
	base, err := filepath.Rel(dir, filepath.Join(cluster.Root(s.t), "manifests", folder))
	require.NoError(s.t, err)
	overlay := kustomize.Kustomization{Namespace: s.namespace, Resources: []string{base}, Patches: []kustomize.Patch{{
		Target: &kustomize.Selector{},
		Patch:  "- {op: replace, path: /metadata/name, value: jumpset-watcher-nodes-" + s.namespace + "}",
	}}}
	overlay.Patches[0].Target.Kind = "ClusterRoleBinding"
	text, err := yaml.Marshal(overlay)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), text, 0o600))
	s.kubectl("apply", "-k", dir)
}

func (l *lab) targetKubeconfig(identity string) (config *clientcmdapi.Config) {
	l.eventually("the token of "+identity, func(c *assert.CollectT) {
		cmd := exec.Command(filepath.Join(cluster.Root(l.t), "manifests", "target", "kubeconfig.sh"), l.target.namespace, identity)
		cmd.Env = append(os.Environ(), "KUBECONFIG="+l.target.Kubeconfig)
		text, err := cmd.Output()
		require.NoError(c, err)
		config, err = clientcmd.Load(text)
		require.NoError(c, err)
	})
	return config
}

func (l *lab) eventually(what string, check func(*assert.CollectT)) {
	l.t.Helper()
	require.EventuallyWithT(l.t, check, patience, tick, "waiting for "+what)
}

// steadily checks that something stays true.
func (l *lab) steadily(check func()) {
	l.t.Helper()
	for end := time.Now().Add(aWhile); time.Now().Before(end); time.Sleep(tick) {
		check()
	}
}

// play runs stand-ins until they are stopped or the test ends. Like controllers,
// they shrug off errors and try again.
func (l *lab) play(parts ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(tick) {
			l.standIns.Lock()
			for _, part := range parts {
				part(ctx)
			}
			l.standIns.Unlock()
		}
	})
	stop = func() { cancel(); running.Wait() }
	l.t.Cleanup(stop)
	return stop
}

// playAll runs every stand-in.
func (l *lab) playAll() {
	l.play(l.prune, l.loadBalancer, l.issueTokens, l.assignLeases, l.kubelet, l.reportOnline, l.kubeVirt, l.cdi)
}

// get returns an object, or nil if it is not there.
func get[T any, P interface {
	*T
	client.Object
}](s side, name string) P {
	object := P(new(T))
	err := s.Get(context.Background(), client.ObjectKey{Namespace: s.namespace, Name: name}, object)
	if err != nil {
		assert.NoError(s.t, client.IgnoreNotFound(err))
		return nil
	}
	return object
}

func list[T any, P interface {
	*T
	client.ObjectList
}](s side, options ...client.ListOption) P {
	found := P(new(T))
	assert.NoError(s.t, s.List(context.Background(), found, append(options, client.InNamespace(s.namespace))...))
	return found
}

// edit patches an object, and editStatus its status. Neither sends an empty patch.
func edit[T client.Object](s side, object T, change func(T)) error {
	return ifChanged(object, change, func(patch client.Patch) error { return s.Patch(context.Background(), object, patch) })
}

func editStatus[T client.Object](s side, object T, change func(T)) error {
	return ifChanged(object, change, func(patch client.Patch) error { return s.Status().Patch(context.Background(), object, patch) })
}

func ifChanged[T client.Object](object T, change func(T), send func(client.Patch) error) error {
	patch := client.MergeFrom(object.DeepCopyObject().(T))
	change(object)
	if data, err := patch.Data(object); err != nil || string(data) == "{}" {
		return err
	}
	return send(patch)
}
