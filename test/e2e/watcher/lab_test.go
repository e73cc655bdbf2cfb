//go:build e2e

// Package watcher_test runs the jumpset binary between two real API servers,
// under the roles in manifests/. Package fake plays Jumpstarter, the kubelet,
// KubeVirt and CDI, and argocd_test.go Argo CD.
package watcher_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	kustomize "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/test/cluster"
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
	s := startBareSite(t)
	s.management.StartControllers(t, "garbage-collector-controller", "deployment-controller", "replicaset-controller")
	s.target.StartControllers(t, "garbage-collector-controller", "persistentvolumeclaim-protection-controller",
		"persistentvolume-binder-controller", "disruption-controller", "namespace-controller")
	return s
}

// startBareSite has no controller but the one that issues tokens.
func startBareSite(t testing.TB) *site {
	s := &site{management: cluster.Start(t), target: cluster.Start(t)}
	s.target.StartControllers(t, "serviceaccount-token-controller")
	serveVirtAPI(t, s.target)
	for _, c := range []*cluster.Cluster{s.management, s.target} {
		c.Kubectl(t, "", "apply", "-k", filepath.Join(cluster.Root(t), "manifests", "policy"))
	}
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

// lab is a management namespace and a namespace for VMs, with jumpset's roles.
type lab struct {
	t                  testing.TB
	management, target cluster.Side
	// kubeconfig is the file that the watcher runs with, and contexts the administrator's.
	kubeconfig, contexts string
	// drivers and own are the target's kubeconfigs for the drivers and the watcher.
	drivers, own *clientcmdapi.Config

	git   git
	world world
	// standIns is held while any stand-in runs.
	standIns sync.Mutex
}

func (s *site) newLab(t testing.TB) *lab {
	n := s.labs.Add(1)
	l := &lab{
		t:          t,
		management: s.management.NewSide(t, fmt.Sprint("lab-", n)),
		target:     s.target.NewSide(t, fmt.Sprint("vms-", n)),
	}
	l.management.Run("label", "namespace", l.management.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	install(l.management, "watcher")
	install(l.target, "target")

	l.kubeconfig, l.contexts = l.management.AccountKubeconfig("jumpset-watcher"), filepath.Join(t.TempDir(), "contexts")
	cluster.WriteContexts(l.contexts, l.management, l.target)

	l.drivers, l.own = l.targetKubeconfig("drivers"), l.targetKubeconfig("watcher")
	l.setCredentials(l.drivers, l.own)
	l.makeWorld()
	return l
}

// installing keeps two labs from both creating the ClusterRole.
var installing sync.Mutex

// install applies a folder of manifests/ as docs/tasks/install.md says to.
func install(s cluster.Side, folder string) {
	dir := s.T.TempDir()
	base, err := filepath.Rel(dir, filepath.Join(cluster.Root(s.T), "manifests", folder))
	require.NoError(s.T, err)
	overlay := kustomize.Kustomization{Namespace: s.Namespace, Resources: []string{base}, Patches: []kustomize.Patch{{
		Target: &kustomize.Selector{},
		Patch:  "- {op: replace, path: /metadata/name, value: jumpset-watcher-nodes-" + s.Namespace + "}",
	}}}
	overlay.Patches[0].Target.Kind = "ClusterRoleBinding"
	text, err := yaml.Marshal(overlay)
	require.NoError(s.T, err)
	require.NoError(s.T, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), text, 0o600))
	installing.Lock()
	defer installing.Unlock()
	s.Run("apply", "-k", dir)
}

func (l *lab) targetKubeconfig(identity string) *clientcmdapi.Config {
	config, err := clientcmd.Load(l.target.KubeconfigOf(identity))
	require.NoError(l.t, err)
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
func (l *lab) play(parts ...func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(tick) {
			l.standIns.Lock()
			for _, part := range parts {
				part()
			}
			l.standIns.Unlock()
		}
	})
	stop = func() { cancel(); running.Wait() }
	l.t.Cleanup(stop)
	return stop
}

// change changes what the stand-ins know, between their turns.
func (l *lab) change(change func(*world)) {
	l.standIns.Lock()
	defer l.standIns.Unlock()
	change(&l.world)
}

// playAll runs every stand-in.
func (l *lab) playAll() {
	l.play(l.prune, l.loadBalancer, l.world.LeaseController, l.exporters, l.kubeVirt, l.world.CDI)
}
