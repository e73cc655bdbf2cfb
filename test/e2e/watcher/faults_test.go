//go:build e2e

package watcher_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

func targetOutage(t *testing.T, l *lab) {
	link := l.link()
	l.setSecret("other-credentials", map[string][]byte{contract.KubeconfigKey: l.encode(l.own)})
	l.commit()
	l.addPool("other", "kubevirt-credentials", "other-credentials")
	w := l.watch()
	l.playAll()
	l.merge()
	l.request("test", "pool-0")
	session := l.awaitServed("test")
	l.awaitState("pool-0", contract.StateLeased)
	l.awaitState("pool-1", contract.StateStandby)
	published := l.configSecret("pool-1")

	link.set(dropsConnections)
	l.awaitState("pool-1", contract.StateWaiting, "cannot reach the target", "kubevirt-credentials")
	l.awaitState("pool-0", contract.StateLeased, "cannot reach the target")
	l.moveService("pool-1-ssh", "192.0.2.30")
	l.moveService("other-1-ssh", "192.0.2.31")
	l.awaitSSH("other-1", "192.0.2.31")
	l.eventually("the metric", func(c *assert.CollectT) { assert.EqualValues(c, 1, w.metric(c, "jumpset_target_up")) })
	assert.Equal(t, published, l.configSecret("pool-1"))
	assert.Regexp(t, `pool-1 +Waiting .* Unknown`, l.jumpset("", "status", "pool").stdout)

	link.set(0)
	l.awaitSSH("pool-1", "192.0.2.30")
	l.awaitState("pool-1", contract.StateStandby)
	assert.Equal(t, session, l.serving("test"))
}

func targetHangs(_ *testing.T, l *lab) { l.outlast(neverAnswers) }

func targetIsOverloaded(_ *testing.T, l *lab) { l.outlast(saysOnly429) }

// outlast logs its times, and BenchmarkOutage reports them.
func (l *lab) outlast(fault fault) (noticed, resumed time.Duration) {
	link := l.link()
	l.watch()
	l.playAll()
	l.merge()
	l.awaitState("pool-1", contract.StateStandby)

	link.set(fault)
	start := time.Now()
	l.awaitState("pool-1", contract.StateWaiting, "cannot reach the target")
	noticed = time.Since(start)
	l.moveService("pool-1-ssh", "192.0.2.30")
	time.Sleep(aWhile)

	link.set(0)
	start = time.Now()
	l.awaitSSH("pool-1", "192.0.2.30")
	resumed = time.Since(start)
	l.t.Log("noticed after", noticed, "and resumed after", resumed)
	return noticed, resumed
}

// BenchmarkOutage times how soon the watcher notices a target that fails slowly, and its return.
func BenchmarkOutage(b *testing.B) {
	s := startSite(b)
	for name, fault := range map[string]fault{"hangs": neverAnswers, "429": saysOnly429} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				noticed, resumed := s.newLab(b).outlast(fault)
				b.ReportMetric(noticed.Seconds(), "noticed-s")
				b.ReportMetric(resumed.Seconds(), "resumed-s")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func badCredentials(t *testing.T, l *lab) {
	l.management.Run("delete", "secret", "kubevirt-credentials")
	l.watch()
	l.playAll()
	l.merge()
	l.awaitState("pool-1", contract.StateWaiting, "Secret kubevirt-credentials is missing")
	l.eventually("status to read the target by another way", func(c *assert.CollectT) {
		assert.Regexp(c, `pool-1 +Waiting .* Stopped`,
			l.jumpset("", "status", "--kubeconfig", l.bothContexts(), "--target-context", "target").stdout)
	})

	l.setSecret("kubevirt-credentials",
		map[string][]byte{contract.KubeconfigKey: []byte("users: " + user(l.own).Token)})
	l.awaitState("pool-1", contract.StateFailed, "is not a kubeconfig")
	assert.Equal(t, 1, l.jumpset("", "status").code)

	changed := func(base *clientcmdapi.Config, change func(*clientcmdapi.AuthInfo)) *clientcmdapi.Config {
		kubeconfig := base.DeepCopy()
		change(user(kubeconfig))
		return kubeconfig
	}
	l.setCredentials(l.drivers, changed(l.own, func(u *clientcmdapi.AuthInfo) {
		u.Exec = &clientcmdapi.ExecConfig{Command: "true"}
	}))
	l.awaitState("pool-1", contract.StateFailed, "watcher-kubeconfig", "runs a program")

	expire := func(u *clientcmdapi.AuthInfo) { u.Token = fake.TokenPrefix + "expired" }
	l.setCredentials(l.drivers, changed(l.own, expire))
	l.awaitState("pool-1", contract.StateFailed, "does not accept the credentials")
	assert.Nil(t, l.configSecret("pool-1"))

	l.setCredentials(changed(l.drivers, expire), l.own)
	l.awaitState("pool-1", contract.StateStandby)
	l.awaitAlarm("the target refuses the drivers")

	l.awaitState("pool-0", contract.StateAvailable)
	pods := func() string { return l.management.Run("get", "pods", "-l", contract.LabelExporter, "-o", "name") }
	expired := pods()
	l.setCredentials(l.drivers, l.own)
	l.eventually("a new pod", func(c *assert.CollectT) { assert.NotContains(c, pods(), expired) })

	l.assertNoSecrets(l.management.Run("get", "events,exporters", "-o", "yaml"))
}

// bothContexts is an administrator's kubeconfig that also has the context "target".
func (l *lab) bothContexts() string {
	both, err := clientcmd.LoadFromFile(l.management.Kubeconfig)
	require.NoError(l.t, err)
	maps.Copy(both.Contexts, l.own.Contexts)
	maps.Copy(both.Clusters, l.own.Clusters)
	maps.Copy(both.AuthInfos, l.own.AuthInfos)
	path := filepath.Join(l.t.TempDir(), "kubeconfig")
	require.NoError(l.t, clientcmd.WriteToFile(*both, path))
	return path
}

func twoWatchers(t *testing.T, l *lab) {
	first := l.watch("--leader-elect")
	l.playAll()
	l.merge()
	l.awaitSSH("pool-0", firstAddress)
	second := l.watch("--leader-elect")
	l.eventually("the second to be ready", func(c *assert.CollectT) { fetch(c, second.health, "/readyz") })
	l.moveService("pool-0-ssh", "192.0.2.40")
	l.awaitSSH("pool-0", "192.0.2.40")
	assert.Zero(t, second.metric(t, "controller_runtime_reconcile_total"))

	first.stop()
	l.moveService("pool-0-ssh", "192.0.2.41")
	l.awaitSSH("pool-0", "192.0.2.41")
	assert.Empty(t, l.status(t).Warnings)

	second.stop()
	assert.Contains(t, l.jumpset("", "status").stdout, "warning: no watcher is running")
}

func poolRemoved(t *testing.T, l *lab) {
	w := l.watch()
	l.playAll()
	l.merge()
	l.awaitState("pool-0", contract.StateAvailable)
	l.awaitImageHeld("pool-0")

	// On standby and unwatched, so that only what it has stored leads it to the image.
	l.merge("minReplicas: 1", "minReplicas: 0")
	l.eventually("the release", func(c *assert.CollectT) {
		assert.NotContains(c, l.management.Run("get", "configmaps", "-o", "yaml"), "HeldBy")
	})
	w.kill()
	l.git.source = ""
	l.merge()
	l.eventually("the replicas to go", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[corev1.ConfigMap](l.management, "pool-0"))
	})
	w = l.watch()
	l.eventually("everything to go", func(c *assert.CollectT) {
		assert.Empty(c, cluster.List[cdiv1.DataVolumeList](l.target).Items)
		assert.Empty(c, cluster.List[corev1.PersistentVolumeClaimList](l.target).Items)
		assert.Empty(c, l.management.Run("get", "secrets,pods", "-l", contract.LabelSet, "-o", "name"))
		assert.Empty(c, cluster.Get[corev1.ConfigMap](l.management, "jumpset-watcher").Data["targets"])
		assert.NotContains(c, fetch(c, w.metrics, "/metrics"), "jumpset_target_up{")
	})
	result := l.jumpset("", "status")
	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stderr, "has no pool")
}

func (l *lab) awaitImageHeld(replica string) {
	l.eventually("the image's hold", func(c *assert.CollectT) {
		assert.Contains(c,
			cluster.Get[cdiv1.DataVolume](l.target, l.image(replica)).Annotations[contract.AnnotationSyncOptions],
			"Prune=false")
	})
}

func somebodyElsesVM(t *testing.T, l *lab) {
	l.playAll()
	l.merge()
	l.target.Run("annotate", "virtualmachine/pool-0", contract.AnnotationUnprotected+"=true")
	l.target.Run("annotate", "--overwrite", "virtualmachine/pool-0", contract.AnnotationOwner+"=elsewhere/pool-0")
	disk := l.use("pool-0")
	// This one points at the VM of the replica beside it.
	require.NoError(t,
		cluster.Edit(l.management, cluster.Get[corev1.ConfigMap](l.management, "pool-1"), func(c *corev1.ConfigMap) {
			c.Data[contract.ReplicaKey] = strings.Replace(c.Data[contract.ReplicaKey], `"virtualMachine": "pool-1"`,
				`"virtualMachine": "pool-2"`, 1)
		}))

	l.watch()
	l.awaitState("pool-0", contract.StateFailed, "does not name "+l.management.Namespace+"/pool-0")
	l.awaitState("pool-1", contract.StateFailed, "VirtualMachine "+l.target.Namespace+"/pool-2")
	l.awaitState("pool-2", contract.StateAvailable)
	assert.Equal(t, 1, l.jumpset("", "reset", "pool-0", "--yes").code)

	assert.Nil(t, l.configSecret("pool-0"))
	assert.Nil(t, l.configSecret("pool-1"))
	assert.True(t, l.runs("pool-0"))
	assert.Equal(t, disk, l.rootDisk("pool-0"))
	assert.Nil(t, cluster.Get[policyv1.PodDisruptionBudget](l.target, contract.LockName("pool-0")))
}

// awaitRefusal returns when the target has taken a right from the watcher.
func (l *lab) awaitRefusal(verb, resource string) {
	l.eventually("the role to change", func(c *assert.CollectT) {
		answer, _, _ := l.target.TryKubectl(l.t, "", "auth", "can-i", verb, resource, "-n", l.target.Namespace,
			"--as", "system:serviceaccount:"+l.target.Namespace+":jumpset-watcher")
		assert.Equal(c, "no\n", answer)
	})
}

func roleAllowsTooLittle(t *testing.T, l *lab) {
	l.target.Run("delete", "clusterrolebinding", "jumpset-watcher-nodes-"+l.target.Namespace)
	l.watch()
	l.playAll()
	l.merge("sshAccess: LoadBalancer", "sshAccess: NodePort")
	l.awaitState("pool-1", contract.StateFailed, "forbids listing and watching nodes", "service.host")

	// One fault at a time, since a replica names only the first that it meets.
	l.target.Run("patch", "role", "jumpset-watcher", "--type=json",
		"-p", `[{"op": "replace", "path": "/rules/5/verbs", "value": ["list", "watch", "get"]}]`)
	l.awaitRefusal("create", "datavolumes")
	l.commit("sshAccess: NodePort", "sshAccess: NodePort\n    service: {host: lab.example.com}")
	l.sync(render.Management)
	l.awaitState("pool-0", contract.StateFailed, "CreateDisk pool-0-root", "check its roles")
	assert.Equal(t, "lab.example.com", l.config(t, "pool-0").Export["ssh"].Config["host"])

	l.target.Run("patch", "role", "jumpset-watcher", "--type=json", "-p", `[
		{"op": "replace", "path": "/rules/1/verbs", "value": ["list", "watch", "patch"]},
		{"op": "replace", "path": "/rules/5/verbs", "value": ["list", "watch", "get", "create", "patch"]}]`)
	l.awaitState("pool-0", contract.StateFailed, `cannot get resource "virtualmachines"`)

	install(l.target, "target")
	l.awaitState("pool-0", contract.StateAvailable)
}

func roleListsAndDoesNotWatch(t *testing.T, l *lab) {
	l.target.Run("patch", "role", "jumpset-watcher", "--type=json", "-p", `[
		{"op": "test", "path": "/rules/8/resources", "value": ["configmaps", "events"]},
		{"op": "replace", "path": "/rules/8/verbs", "value": ["list"]}]`)
	l.watch()
	l.playAll()
	l.merge()
	for _, lease := range []string{"first", "second"} {
		l.request(lease, "")
		l.awaitServed(lease)
	}
	assert.NotContains(t, l.history("pool-0")+l.history("pool-1"), "Failed")
}
