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
		"a role without status":              roleWithoutStatus,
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
	const replica = "pool-0"
	l.request(lease, replica)
	require.NoError(l.t, cluster.EditStatus(l.management, cluster.Get[jumpstarter.Lease](l.management, lease),
		func(lease *jumpstarter.Lease) {
			lease.Status.ExporterRef.Name = replica
			lease.Status.BeginTime = metav1.Now()
			lease.Status.Conditions = []metav1.Condition{}
		}))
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
	assert.NotEqual(t, first.pod, l.awaitServed("queued").pod)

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
	l.steadily(func() { require.Nil(t, l.serving("stranded").exporter) })
	require.Equal(t, 0, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.awaitServed("stranded")
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}

func leaseFollowsWithNoGap(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(reused...)
	l.request("first", "")
	l.awaitServed("first")
	disk := l.use("pool-0")

	l.change(func(*world) { l.release("first"); l.assign("second") })
	l.awaitState("pool-0", contract.StateLeased, "has not picked up its lease")
	l.awaitServed("second")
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
	assert.True(t, l.awaitServed("queued").config.ExitOnLeaseEnd)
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

	// All that Kubernetes does for minutes is to call the pod not ready.
	l.change(func(*world) {
		first.exited, first.nodeLost, first.vanished = true, true, time.Now().Add(-time.Minute)
		for _, pod := range cluster.List[corev1.PodList](l.management).Items {
			require.NoError(t, cluster.EditStatus(l.management, &pod, func(pod *corev1.Pod) {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
			}))
		}
	})
	assert.NotEqual(t, first.pod, l.awaitServed("test").pod)
	assert.Equal(t, disk, l.rootDisk("pool-0"))
	assert.True(t, l.runs("pool-0"))
}

// roleWithoutStatus has the Role of the first release, so the queue stays open.
func roleWithoutStatus(t *testing.T, l *lab) {
	l.management.Run("patch", "role", "jumpset-watcher", "--type=json", "-p",
		`[{"op": "test", "path": "/rules/1/resources/0", "value": "exporters/status"}, {"op": "remove", "path": "/rules/1"}]`)
	l.watch()
	l.playAll()
	l.merge(poolOfOne...)
	l.request("first", "")
	l.awaitServed("first")
	disk := l.use("pool-0")
	l.awaitState("pool-0", contract.StateLeased, "exporters/status")

	l.request("queued", "")
	l.release("first")
	l.awaitServed("queued")
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}
