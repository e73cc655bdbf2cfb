//go:build e2e

package watcher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

func newImage(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("minReplicas: 1", "minReplicas: 2", "maxReplicas: 3", "maxReplicas: 2")
	l.awaitState("pool-0", contract.StateAvailable)
	l.awaitState("pool-1", contract.StateAvailable)
	l.awaitImageHeld("pool-0")
	old, idle := l.image("pool-0"), l.rootDisk("pool-0")

	l.merge("ubuntu-24.04", "ubuntu-typo")
	l.request("first", "pool-1")
	l.awaitServed("first")
	used := l.use("pool-1")
	l.awaitQueueClosed("pool-1")
	l.request("second", "pool-1")
	l.release("first")
	l.awaitServed("second")
	assert.Equal(t, idle, l.rootDisk("pool-0"), "a mistyped URL costs no disk")
	assert.NotEqual(t, used, l.rootDisk("pool-1"))
	assert.Equal(t, old, l.image("pool-1"), "a reset falls back on the last good image")
	assert.Contains(t, l.jumpset("", "status").stdout, "got 404")

	l.merge("ubuntu-typo", "ubuntu-26.04")
	moved := func(replica string) func(*assert.CollectT) {
		return func(c *assert.CollectT) { assert.NotContains(c, []string{"", old}, l.image(replica)) }
	}
	l.eventually("the idle replica to move", moved("pool-0"))
	l.eventually("the old image to be pruned", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[cdiv1.DataVolume](l.target, old))
	})
	assert.Equal(t, old, l.image("pool-1"), "the leased one waits")
	l.release("second")
	l.eventually("the other to move", moved("pool-1"))
}

func retainAndQuarantine(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 1")
	l.request("test", "")
	l.awaitServed("test")
	disk := l.use("pool-0")
	syncOptions := func() string {
		return cluster.Get[kubevirtv1.VirtualMachine](l.target, "pool-0").Annotations[contract.AnnotationSyncOptions]
	}
	l.eventually("the hold", func(c *assert.CollectT) { assert.Contains(c, syncOptions(), contract.KeepSyncOptions) })

	quarantine := "  annotations: {" + contract.AnnotationQuarantine + ": \"0\"}\n"
	l.merge("reclaimPolicy: Delete", "reclaimPolicy: Retain", "  name: pool\n", "  name: pool\n"+quarantine)
	l.steadily(func() { require.NotNil(t, l.serving("test")) })
	l.release("test")
	l.awaitState("pool-0", contract.StateQuarantined)
	l.steadily(func() { require.True(t, l.runs("pool-0")) })
	assert.Contains(t, l.jumpset("", "reset", "pool-0", "--yes").stderr, "is quarantined")

	l.merge(quarantine, "")
	l.awaitState("pool-0", contract.StateRetained, "jumpset reset pool-0")
	l.eventually("the halt", func(c *assert.CollectT) { assert.False(c, l.runs("pool-0")) })
	assert.Equal(t, contract.KeepSyncOptions, syncOptions(), "the release leaves what Retain rendered")

	for _, answer := range []string{"", "n\n"} {
		declined := l.jumpset(answer, "reset", "pool-0")
		assert.Equal(t, 1, declined.code)
		assert.Contains(t, declined.stderr, l.target.Namespace+"/pool-0-root")
	}
	l.steadily(func() { require.Equal(t, disk, l.rootDisk("pool-0")) })
	require.Equal(t, 0, l.jumpset("y\n", "reset", "pool-0").code)
	l.awaitState("pool-0", contract.StateAvailable)
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}

func inPlaceReuse(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("minReplicas: 1", "minReplicas: 0\n  recycleStrategy: InPlaceReuse", "maxReplicas: 3", "maxReplicas: 1")
	require.Equal(t, 0, l.jumpset("", "status", "--wait", "--timeout", patience.String()).code, "a lease would wake it")
	l.request("first", "")
	l.awaitServed("first")
	disk := l.use("pool-0")
	l.merge("ubuntu-24.04", "ubuntu-26.04")
	l.release("first")
	l.awaitState("pool-0", contract.StateStandby)
	l.eventually("the halt", func(c *assert.CollectT) { assert.False(c, l.runs("pool-0")) })
	assert.Contains(t, l.jumpset("", "status").stdout, "root=Succeeded (outdated)")

	l.request("second", "")
	l.awaitServed("second")
	assert.Equal(t, disk, l.rootDisk("pool-0"))
	l.release("second")
	l.awaitState("pool-0", contract.StateStandby)
	require.Equal(t, 0, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.eventually("the reset", func(c *assert.CollectT) { assert.NotEqual(c, disk, l.rootDisk("pool-0")) })
}

func stateBehindALongName(t *testing.T, l *lab) {
	// The API server cuts the name that KubeVirt asks for at 58 characters.
	const set = "windows-11-enterprise-24h2-secureboot"
	l.watch()
	l.playAll()
	l.merge("  name: pool\n", "  name: "+set+"\n", "    storage:\n",
		"    tpm: {persistent: true}\n    priorityClassName: urgent\n    storage:\n")
	l.request("test", set+"-0")
	l.awaitServed("test")
	assert.Equal(t, "urgent", cluster.Get[cdiv1.DataVolume](l.target, set+"-0-root").Spec.PriorityClassName,
		"as KubeVirt would make it")
	l.use(set + "-0")
	state := func() string { return l.target.Run("get", "pvc", "-l", "persistent-state-for", "-o", "name") }
	require.NotEmpty(t, state())
	require.NotContains(t, state(), set+"-0")

	l.release("test")
	l.eventually("the state to be wiped", func(c *assert.CollectT) { assert.Empty(c, state()) })
	l.awaitState(set+"-0", contract.StateAvailable)

	left := fake.NewClaim(metav1.ObjectMeta{
		Namespace: l.target.Namespace, Name: "left", Labels: map[string]string{"persistent-state-for": set + "-0"},
	})
	require.NoError(t, l.target.Create(t.Context(), left))
	l.awaitState(set+"-0", contract.StateFailed, "state of another VM")
}

func slowStorage(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("reclaimPolicy: Delete", "reclaimPolicy: Retain")
	l.awaitState("pool-0", contract.StateAvailable)
	l.awaitImageHeld("pool-0")

	l.change(func(w *world) { w.Provisioning = true })
	l.merge("ubuntu-24.04", "ubuntu-26.04", "minReplicas: 1", "minReplicas: 2")
	l.awaitState("pool-1", contract.StatePreparing, "to import")
	l.steadily(func() { require.Empty(t, l.rootDisk("pool-1"), "a lasting disk waits for the new image") })
	l.change(func(w *world) { w.Provisioning = false })
	l.awaitState("pool-1", contract.StateAvailable)
	assert.NotEqual(t, l.image("pool-0"), l.image("pool-1"))
	assert.NotContains(t, l.history("pool-1"), "Failed")
}

func mistakesNameTheirCause(t *testing.T, l *lab) {
	const storage, source = "    storage:\n", `http: {url: "https://images.example.com/ubuntu-24.04.img"}`
	l.watch()
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 1")
	l.awaitState("pool-0", contract.StateAvailable)

	mistakes := map[string]struct {
		change []string
		cause  string
	}{
		"no-class": {
			[]string{storage, storage + "      storageClassName: typo\n"},
			`storageclass.storage.k8s.io "typo" not found`,
		},
		"too-small": {
			[]string{source, "pvc: {name: " + l.image("pool-0") + "}", "size: 40Gi", "size: 10Gi"},
			"smaller than the source",
		},
		"no-instancetype": {
			[]string{"resources: {cpu: 4, memory: 8Gi, storage: 40Gi}", "instancetype: {name: typo}"},
			`"typo" not found`,
		},
		"no-claim": {
			[]string{storage, "    disks: [{name: data, persistentVolumeClaim: {claimName: typo}}]\n" + storage},
			"without PersistentVolumeClaim",
		},
		"no-secret":  {[]string{storage, "    ssh: {secretName: keys}\n" + storage}, "without Secret"},
		"no-answers": {[]string{storage, "    sysprep: {configMap: {name: answers}}\n" + storage}, "without ConfigMap"},
	}
	for name, mistake := range mistakes {
		l.addPool(name, mistake.change...)
	}
	l.merge()
	for name, mistake := range mistakes {
		l.awaitState(name+"-0", contract.StateFailed, mistake.cause)
		assert.NotContains(t, l.history(name+"-0"), "Available")
	}

	require.NoError(t, l.target.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.target.Namespace, Name: "keys"},
	}))
	l.awaitState("no-secret-0", contract.StateAvailable)
	l.target.Run("delete", "secret", "keys")
	l.awaitState("no-secret-0", contract.StateFailed, "without Secret")
}
