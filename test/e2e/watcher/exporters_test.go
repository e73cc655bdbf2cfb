//go:build e2e

package watcher_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

// history is every state that the watcher has reported of a replica.
func (l *lab) history(replica string) string {
	return l.management.Run("events", "--for", "exporter/"+replica)
}

func jumpstarterIsDown(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("minReplicas: 1", "minReplicas: 2")
	l.request("test", "pool-0")
	first := l.awaitServed("test")
	disk := l.use("pool-0")
	l.awaitState("pool-1", contract.StateAvailable)
	idle := l.rootDisk("pool-1")

	l.world.down.Store(true)
	l.change(func(w *world) { w.JumpstarterDown = true })
	l.awaitState("pool-1", contract.StateWaiting, "Jumpstarter does not answer at "+l.world.Endpoint)
	l.awaitState("pool-0", contract.StateLeased, "Jumpstarter does not answer")
	// Long enough for three exits.
	time.Sleep(5 * aWhile)
	// A controller that has just started answers, and refuses every token.
	l.world.down.Store(false)
	time.Sleep(3 * aWhile)
	l.change(func(w *world) { w.JumpstarterDown = false })

	assert.NotEqual(t, first.Pod, l.awaitServed("test").Pod)
	l.awaitState("pool-1", contract.StateAvailable)
	assert.Equal(t, disk, l.rootDisk("pool-0"))
	assert.Equal(t, idle, l.rootDisk("pool-1"))
	assert.NotContains(t, l.history("pool-0")+l.history("pool-1"), "Failed")
}

func newPodMustRegister(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 1")
	l.awaitState("pool-0", contract.StateAvailable)

	l.change(func(w *world) {
		w.Crash(w.Running("pool-0"))
		w.Mute = true
	})
	l.awaitRunning(func(config) bool { return true })
	l.steadily(func() {
		exporter := cluster.Get[jumpstarter.Exporter](l.management, "pool-0")
		require.EqualValues(t, contract.StatePreparing, exporter.Annotations[contract.AnnotationState])
		require.Empty(t, exporter.Status.Devices, "Jumpstarter would assign a lease to the pod that has gone")
	})
	l.change(func(w *world) { w.Mute = false })
	l.awaitState("pool-0", contract.StateAvailable)
}

func mistypedExporterImage(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("minReplicas: 1", "minAvailableReplicas: 1", "maxReplicas: 3", "maxReplicas: 6")
	l.request("test", "")
	l.awaitServed("test")

	l.merge("exporter:1", "exporter:typo")
	failed := func(c require.TestingT) int {
		return len(slices.DeleteFunc(l.states(c), func(s contract.State) bool { return s != contract.StateFailed }))
	}
	l.eventually("three to fail", func(c *assert.CollectT) { assert.Equal(c, 3, failed(c)) })
	l.steadily(func() { require.Equal(t, 3, failed(t), "a lease on the old image does not show that the set works") })
}
