//go:build e2e

package watcher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/render/contract"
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
	l.eventually("the old image to be pruned", func(c *assert.CollectT) { assert.Nil(c, get[cdiv1.DataVolume](l.target, old)) })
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
		return get[kubevirtv1.VirtualMachine](l.target, "pool-0").Annotations[contract.AnnotationSyncOptions]
	}
	l.eventually("the hold", func(c *assert.CollectT) { assert.Contains(c, syncOptions(), contract.KeepSyncOptions) })

	quarantine := "  annotations: {" + contract.AnnotationQuarantine + ": \"0\"}\n"
	l.merge("reclaimPolicy: Delete", "reclaimPolicy: Retain", "  name: pool\n", "  name: pool\n"+quarantine)
	l.steadily(func() { require.NotNil(t, l.serving("test").exporter) })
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
		assert.Contains(t, declined.stderr, l.target.namespace+"/pool-0-root")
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
	require.Equal(t, 0, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.eventually("the reset", func(c *assert.CollectT) { assert.NotEqual(c, disk, l.rootDisk("pool-0")) })
}
