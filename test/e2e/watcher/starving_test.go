//go:build e2e

package watcher_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/fake"
)

// These are the ways in which a lease could go unserved while the status said that all was well.

// awaitAlarm waits for `jumpset status` to exit 1 and say why.
func (l *lab) awaitAlarm(says string) {
	l.t.Helper()
	l.eventually("status to say: "+says, func(c *assert.CollectT) {
		result := l.jumpset("", "status")
		assert.Contains(c, result.stdout, says)
		assert.Equal(c, 1, result.code)
	})
}

func aVMThatCannotStart(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("minReplicas: 1", "minReplicas: 0", parameters, parameters+"    hostname: "+fake.OverQuota+"-{index}\n")
	l.request("test", "")
	l.awaitServed("test")
	l.powerOn("pool-0")
	l.awaitState("pool-0", contract.StateLeased, "exceeded quota")
	l.awaitAlarm("exceeded quota")

	l.release("test")
	l.awaitState("pool-0", contract.StateFailed, "exceeded quota")
	assert.Equal(t, 1, l.jumpset("", "status", "--wait", "--timeout", "2s").code, "those on standby are no better")

	l.merge(fake.OverQuota, "guest")
	l.awaitState("pool-0", contract.StateStandby)
	assert.Zero(t, l.jumpset("", "status", "--wait").code)
}

func mistypedCanary(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 6", "minReplicas: 1", "minAvailableReplicas: 1", parameters, parameters+
		"    overrides: [{replicas: 0-2, parameters: {storage: {source: {http: {url: 'https://example.com/typo'}}}}}]\n")
	l.request("test", "")
	assert.Contains(t, []string{"pool-3", "pool-4"}, l.awaitServed("test").Replica)
	l.eventually("one to be free besides", func(c *assert.CollectT) {
		assert.Contains(c, l.states(c), contract.StateAvailable)
	})
}

func mergeBeforePowerOn(t *testing.T, l *lab) {
	w := l.watch()
	l.playAll()
	l.merge("bindingMode: Immediate", "bindingMode: WaitForFirstConsumer", "minReplicas: 1", "minReplicas: 2")
	for _, replica := range replicas[:2] {
		l.request(replica, replica)
		l.awaitServed(replica)
	}
	l.eventually("the image's hold", func(c *assert.CollectT) {
		assert.Contains(c, l.target.Run("get", "datavolumes", "-o", "yaml"), "serves: root")
	})

	// Only while the watcher is down can a power-on clone the mistyped image.
	w.kill()
	l.merge("ubuntu-24.04", "ubuntu-typo")
	l.powerOn("pool-1")
	l.eventually("the clone", func(c *assert.CollectT) { assert.NotEmpty(c, l.image("pool-1")) })
	l.watch()
	l.eventually("a disk from the last good image", func(c *assert.CollectT) { assert.NotEmpty(c, l.image("pool-0")) })
	l.use("pool-0")
	l.awaitAlarm("does not import; run `j power cycle`")

	l.merge("ubuntu-typo", "ubuntu-24.04")
	l.eventually("the revert to mend it", func(c *assert.CollectT) { assert.True(c, l.runs("pool-1")) })
	assert.NotNil(t, l.serving("pool-1"))
}

func stuckFinalizer(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 2")
	l.request("first", "")
	l.awaitServed("first")
	l.target.Run("patch", "pvc", "pool-0-root", "--type=merge", "-p", `{"metadata": {"finalizers": ["example.com/backup"]}}`)
	l.release("first")
	l.request("second", "")
	time.Sleep(time.Minute)
	assert.Equal(t, "pool-1", l.awaitServed("second").Replica)
	l.awaitAlarm("waiting for disk pool-0-root to be deleted")
}

func unreadablePool(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(poolOfOne...)
	l.request("first", "")
	l.awaitServed("first")
	disk := l.use("pool-0")
	l.merge(parameters, parameters+"    suspend: true\n")
	l.awaitQueueClosed("pool-0")
	l.management.Run("patch", "configmap", "jumpset-pool.pool", "-p", `{"data": {"pool.json": "{\"format\": 2}"}}`)
	l.request("second", "")
	l.release("first")

	l.awaitState("pool-0", contract.StateFailed, "jumpset-pool.pool cannot be read: pool.json has format 2")
	l.steadily(func() {
		require.Equal(t, disk, l.rootDisk("pool-0"))
		require.Nil(t, l.serving("second"))
	})
}

func resetRequestIsOvertaken(t *testing.T, l *lab) {
	w := l.watch()
	l.playAll()
	l.merge(reused...)
	l.awaitState("pool-0", contract.StateAvailable)
	w.kill()
	require.Zero(t, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.request("unseen", "")
	l.awaitServed("unseen")
	disk := l.use("pool-0")
	l.management.Run("delete", "leases.jumpstarter.dev", "unseen")

	w = l.watch()
	l.eventually("the Event", func(c *assert.CollectT) { assert.Contains(c, l.history("pool-0"), "ResetDropped") })
	l.steadily(func() { require.Equal(t, disk, l.rootDisk("pool-0")) })

	// One that nothing overtakes waits for the watcher, however long that takes.
	w.kill()
	require.Zero(t, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.watch()
	l.awaitNewDisk("pool-0", disk)
}
