//go:build e2e

package watcher_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

func TestQueue(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"a queued lease waits for a new pod": queuedLeaseWaitsForANewPod,
		"a stranded lease":                   strandedLease,
		"a lease follows with no gap":        leaseFollowsWithNoGap,
		"reuse ends in mid-lease":            reuseEndsInMidLease,
		"two leases on one exporter":         twoLeasesOnOneExporter,
		"a lost node":                        lostNode,
		"a cancelled lease":                  cancelledLease,
		"a booked lease":                     bookedLease,
	})
}

var (
	poolOfOne = []string{"maxReplicas: 3", "maxReplicas: 1"}
	reused    = []string{
		"maxReplicas: 3", "maxReplicas: 1", "  minReplicas", "  recycleStrategy: InPlaceReuse\n  minReplicas",
	}
)

// awaitQueueClosed waits for Jumpstarter to notice, since it assigns leases by the condition.
func (l *lab) awaitQueueClosed(replica string) {
	l.t.Helper()
	l.eventually("the queue to close", func(c *assert.CollectT) {
		status := cluster.Get[jumpstarter.Exporter](l.management, replica).Status
		assert.Empty(c, status.Devices)
		assert.True(c, meta.IsStatusConditionFalse(status.Conditions, "Registered"))
	})
}

// assign gives a lease to the first replica, as Jumpstarter does only in a race. It is for the turn between stand-ins.
func (l *lab) assign(lease string) {
	l.request(lease, "pool-0")
	l.world.Assign(cluster.Get[jumpstarter.Lease](l.management, lease),
		cluster.Get[jumpstarter.Exporter](l.management, "pool-0"))
}

func queuedLeaseWaitsForANewPod(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(poolOfOne...)
	l.request("first", "")
	first := l.awaitServed("first")
	disk := l.use("pool-0")
	l.awaitQueueClosed("pool-0")

	l.request("queued", "")
	l.release("first")
	l.eventually("the assignment", func(c *assert.CollectT) {
		assert.True(c, cluster.Get[jumpstarter.Lease](l.management, "queued").Active())
	})
	assert.NotEqual(t, disk, l.rootDisk("pool-0"), "it is not assigned before the reset")
	assert.NotEqual(t, first.Pod, l.awaitServed("queued").Pod)

	// Jumpstarter looks at its waiting leases again when a label changes, but not when an exporter registers.
	labels := cluster.Get[jumpstarter.Exporter](l.management, "pool-0").Labels
	l.release("queued")
	l.eventually("a label to change", func(c *assert.CollectT) {
		assert.NotEqual(c, labels, cluster.Get[jumpstarter.Exporter](l.management, "pool-0").Labels)
	})
}

func strandedLease(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(append(poolOfOne, "reclaimPolicy: Delete", "reclaimPolicy: Retain")...)
	l.awaitState("pool-0", contract.StateAvailable)
	// KubeVirt edits specs by itself, so a VM's generation shows no use.
	for _, memory := range []string{"1Gi", "2Gi"} {
		l.target.Run("patch", "virtualmachine", "pool-0", "--type=merge",
			"-p", `{"spec": {"template": {"spec": {"domain": {"memory": {"guest": "`+memory+`"}}}}}}`)
	}
	l.request("first", "")
	l.awaitServed("first")
	disk := l.use("pool-0")
	l.release("first")
	l.awaitState("pool-0", contract.StateRetained)

	l.change(func(*world) { l.assign("stranded") })
	l.steadily(func() { require.Nil(t, l.serving("stranded")) })
	l.awaitAlarm("lease stranded is assigned to it")
	require.Equal(t, 0, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.awaitServed("stranded")
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}

func leaseFollowsWithNoGap(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(reused...)
	l.request("first", "")
	first := l.awaitServed("first")
	disk := l.use("pool-0")

	l.change(func(*world) { l.release("first"); l.assign("second") })
	assert.Equal(t, first.Pod, l.awaitServed("second").Pod)
	assert.Equal(t, disk, l.rootDisk("pool-0"))
}

func reuseEndsInMidLease(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(reused...)
	l.request("first", "")
	first := l.awaitServed("first")
	disk := l.use("pool-0")
	l.request("queued", "")

	// The two Applications need not sync together.
	l.commit("InPlaceReuse", "ExitAndReplace")
	l.sync(render.Target)
	l.awaitQueueClosed("pool-0")
	l.steadily(func() { require.Equal(t, first, l.serving("first")) })
	l.release("first")
	assert.True(t, l.awaitServed("queued").Once())
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}

func twoLeasesOnOneExporter(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(poolOfOne...)
	l.awaitState("pool-0", contract.StateAvailable)
	// The watcher sees "z" first, and the exporter picks up "a".
	l.change(func(*world) {
		l.assign("z")
		l.awaitState("pool-0", contract.StateLeased)
		l.assign("a")
	})
	served := l.awaitServed("a")
	disk := l.use("pool-0")

	l.release("z")
	l.steadily(func() {
		require.Equal(t, served, l.serving("a"))
		require.True(t, l.runs("pool-0"))
	})
	l.change(func(w *world) { w.Crash(served) })
	l.awaitServed("a")
	require.Equal(t, disk, l.rootDisk("pool-0"), "the lock says whose it is")
	l.release("a")
	l.eventually("the reset", func(c *assert.CollectT) { assert.NotEqual(c, disk, l.rootDisk("pool-0")) })
}

func lostNode(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(poolOfOne...)
	l.request("test", "")
	first := l.awaitServed("test")
	disk := l.use("pool-0")

	l.change(func(w *world) { w.Pace.Silence = 0; w.LoseNode(first) })
	assert.NotEqual(t, first.Pod, l.awaitServed("test").Pod)
	assert.Equal(t, disk, l.rootDisk("pool-0"))
	assert.True(t, l.runs("pool-0"))
}

// cancelledLease ends between the exporter's taking it and its saying so, and the next is assigned at once.
func cancelledLease(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(poolOfOne...)
	l.request("cancelled", "")
	first := l.awaitServed("cancelled")
	disk := l.rootDisk("pool-0")

	l.change(func(*world) { l.release("cancelled"); l.assign("next") })
	assert.NotEqual(t, first.Pod, l.awaitServed("next").Pod)
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}

func bookedLease(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("minReplicas: 1", "minReplicas: 0")
	for replica, ahead := range map[string]time.Duration{"pool-1": 9 * time.Minute, "pool-2": time.Hour} {
		require.NoError(t, l.management.Create(t.Context(), &jumpstarter.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: l.management.Namespace, Name: replica},
			Spec: jumpstarter.LeaseSpec{
				ClientRef:   corev1.LocalObjectReference{Name: "ci"},
				ExporterRef: corev1.LocalObjectReference{Name: replica},
				BeginTime:   metav1.NewTime(time.Now().Add(ahead)),
			},
		}))
	}
	l.awaitState("pool-1", contract.StateAvailable)
	assert.Equal(t, []contract.State{contract.StateStandby, contract.StateAvailable, contract.StateStandby},
		l.states(t))
	assert.Empty(t, l.status(t).Waiting)
}
