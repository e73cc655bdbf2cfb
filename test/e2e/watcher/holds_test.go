//go:build e2e

package watcher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

func TestHolds(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"a guest stays closed":      aGuestStaysClosed,
		"a drain waits for a lease": aDrainWaitsForALease,
		"a replica leaves Git":      replicaLeavesGit,
		"leftovers are released":    leftoversAreReleased,
		"a hand-written VM is kept": handWrittenVMIsKept,
	})
}

func replicaLeavesGit(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("reclaimPolicy: Delete", "reclaimPolicy: Retain", "  minReplicas: 1",
		"  recycleStrategy: InPlaceReuse\n  minReplicas: 0", "maxReplicas: 3", "maxReplicas: 2")
	l.request("staying", "pool-0")
	l.request("leaving", "pool-1")
	l.awaitServed("staying")
	l.awaitServed("leaving")
	disk := l.use("pool-1")

	l.request("queued", "")
	l.merge("maxReplicas: 2", "maxReplicas: 1")
	l.awaitQueueClosed("pool-1")
	l.steadily(func() { require.True(t, l.runs("pool-1")) })
	l.release("leaving")
	l.eventually("the replica to be pruned", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[jumpstarter.Exporter](l.management, "pool-1"))
	})
	assert.False(t, l.runs("pool-1"))
	assert.Equal(t, disk, l.rootDisk("pool-1"))
	assert.True(t, cluster.Get[jumpstarter.Lease](l.management, "queued").Waiting())

	l.merge("maxReplicas: 1", "maxReplicas: 2")
	assert.Equal(t, "pool-1", l.awaitServed("queued").Replica, "listed again, it returns")
	assert.Equal(t, disk, l.rootDisk("pool-1"))
}

func leftoversAreReleased(t *testing.T, l *lab) {
	l.setSecret("renamed", map[string][]byte{
		contract.KubeconfigKey: l.encode(l.drivers), contract.WatcherKubeconfigKey: l.encode(l.own),
	})
	l.watch()
	l.playAll()
	l.merge("  minReplicas", "  recycleStrategy: InPlaceReuse\n  minReplicas", "maxReplicas: 3", "maxReplicas: 1")
	l.request("test", "")
	l.awaitServed("test")
	l.use("pool-0")

	l.merge(", web: 8080", "", "kubevirt-credentials", "renamed")
	l.steadily(func() { require.NotNil(t, cluster.Get[corev1.Service](l.target, "pool-0-web")) })
	l.release("test")
	l.eventually("the port to be pruned", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[corev1.Service](l.target, "pool-0-web"))
	})
	l.awaitState("pool-0", contract.StateAvailable)
	assert.True(t, l.runs("pool-0"), "the new Secret leads to the same VM")
	l.awaitHeld("pool-0")
}

func handWrittenVMIsKept(t *testing.T, l *lab) {
	template := kubevirtv1.DataVolumeTemplateSpec{ObjectMeta: metav1.ObjectMeta{Name: "pool-0-root"}}
	template.Spec.Source = &cdiv1.DataVolumeSource{Blank: &cdiv1.DataVolumeBlankImage{}}
	require.NoError(t, l.target.Create(t.Context(), &kubevirtv1.VirtualMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.target.Namespace, Name: "pool-0"},
		Spec: kubevirtv1.VirtualMachineSpec{
			RunStrategy:         new(kubevirtv1.RunStrategyHalted),
			DataVolumeTemplates: []kubevirtv1.DataVolumeTemplateSpec{template},
			Template:            &kubevirtv1.VirtualMachineInstanceTemplateSpec{},
		},
	}))
	l.watch()
	l.playAll()
	disk := l.use("pool-0")

	l.merge("maxReplicas: 3", "maxReplicas: 1")
	l.awaitState("pool-0", contract.StateRetained, "no record of")
	assert.Equal(t, "UnknownPast", l.status(t).Pools[0].Replicas[0].Reason)
	assert.Contains(t, l.jumpset("", "reset", "pool-0").stderr, "pool-0-root", "it asks first")
	l.steadily(func() { require.Equal(t, disk, l.rootDisk("pool-0")) })

	require.Equal(t, 0, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.awaitState("pool-0", contract.StateAvailable)
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}

func aGuestStaysClosed(t *testing.T, l *lab) {
	const policy = "jumpset-guests.pool"
	l.commit("sshAccess: LoadBalancer", "sshAccess: Tunnel")
	l.sync(render.Target)
	l.target.Run("delete", "networkpolicy", policy)
	l.watch()
	l.playAll()
	l.sync(render.Management)
	l.awaitState("pool-0", contract.StateWaiting, "NetworkPolicy")
	l.git.applied = map[render.Ref]render.Object{}
	l.merge()
	l.request("test", "pool-0")
	assert.Contains(t, l.awaitServed("test").Config, "jumpset_drivers.exporter.tunnelled")
	l.use("pool-0")

	l.git.source = ""
	l.merge()
	l.steadily(func() { require.NotNil(t, cluster.Get[networkingv1.NetworkPolicy](l.target, policy)) })
	l.release("test")
	l.eventually("the policy to be pruned", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[networkingv1.NetworkPolicy](l.target, policy))
	})
	assert.False(t, l.runs("pool-0"))
}

func aDrainWaitsForALease(t *testing.T, l *lab) {
	launcher := l.addLauncher("pool-0", map[string]string{contract.LabelVM: "pool-0"})
	require.NoError(t,
		cluster.EditStatus(l.target, launcher, func(p *corev1.Pod) { p.Status.Phase = corev1.PodRunning }))
	evict := func() error {
		dryRun := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
		return l.target.SubResource("eviction").Create(t.Context(), launcher, dryRun)
	}
	w := l.watch()
	l.playAll()
	l.merge()
	l.awaitState("pool-0", contract.StateAvailable)
	assert.NoError(t, evict(), "an idle VM holds up nothing, even one that is not ready")

	w.kill()
	l.request("test", "pool-0")
	l.awaitServed("test")
	// A budget that has just changed says to try again, which a client does for minutes.
	l.eventually("the budget to be counted", func(c *assert.CollectT) {
		lock := cluster.Get[policyv1.PodDisruptionBudget](l.target, contract.LockName("pool-0"))
		assert.Equal(c, lock.Generation, lock.Status.ObservedGeneration)
	})
	assert.ErrorContains(t, evict(), "disruption budget")
	l.release("test")
	l.eventually("the drain to go on", func(c *assert.CollectT) { assert.NoError(c, evict()) })
}
