//go:build e2e

package watcher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

func TestPower(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"it is no field":                powerIsNoField,
		"a reset cuts it":               aResetCutsThePower,
		"a pending start is taken back": aPendingStartIsTakenBack,
	})
}

// instance is empty when there is none.
func (l *lab) instance(replica string) types.UID {
	if instance := cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica); instance != nil {
		return instance.UID
	}
	return ""
}

func (l *lab) awaitNewDisk(replica string, used types.UID) {
	l.t.Helper()
	l.eventually("a new disk", func(c *assert.CollectT) {
		assert.NotContains(c, []types.UID{used, ""}, l.rootDisk(replica))
	})
}

func powerIsNoField(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge()
	l.request("test", "pool-0")
	l.awaitServed("test")
	disk, first := l.use("pool-0"), l.instance("pool-0")

	manifests := l.manifests(l.render(render.Target))
	l.target.Kubectl(t, manifests, "apply", "-f", "-")
	l.target.Kubectl(t, manifests, "apply", "--server-side", "--force-conflicts", "-f", "-")
	l.steadily(func() { require.Equal(t, first, l.instance("pool-0")) })

	l.powerOff("pool-0")
	l.awaitState("pool-0", contract.StateLeased, "its VM has stopped")
	l.use("pool-0")
	l.awaitState("pool-0", contract.StateLeased, "its VM has restarted")
	assert.Contains(t, l.jumpset("", "status").stdout, "its VM has restarted")
	l.eventually("an Event for each", func(c *assert.CollectT) {
		assert.Regexp(c, "(?s)has stopped.*has restarted", l.history("pool-0"))
	})
	events := []string{"get", "events", "--field-selector=involvedObject.name=pool-0,source=jumpset-watcher", "-oname"}
	assert.Equal(t, l.management.Run(append(events, "--sort-by=.metadata.resourceVersion")...),
		l.management.Run(events...), "Events are listed in the order in which they were written")

	// The instance that this leaves would hold the disk for ever.
	l.powerOff("pool-0")
	l.release("test")
	l.awaitNewDisk("pool-0", disk)
}

func aResetCutsThePower(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.commit(parameters, parameters+"    hostname: deaf\n")
	l.addPool("kept", "reclaimPolicy: Delete", "reclaimPolicy: Retain")
	l.merge()
	disks := map[string]types.UID{}
	for _, replica := range []string{"pool-0", "kept-0"} {
		l.request(replica, replica)
		l.awaitServed(replica)
		disks[replica] = l.use(replica)
		l.addLauncher(replica, map[string]string{kubevirtv1.CreatedByLabel: string(l.instance(replica))})
		l.release(replica)
	}
	grace := func(replica string) *int64 {
		return cluster.Get[corev1.Pod](l.target, replica).DeletionGracePeriodSeconds
	}
	l.awaitNewDisk("pool-0", disks["pool-0"])
	assert.Equal(t, new(int64(1)), grace("pool-0"), "its launcher gets no time to look for Istio")

	l.awaitState("kept-0", contract.StateRetained)
	l.steadily(func() { require.True(t, l.runs("kept-0"), "a kept disk waits for its shutdown") })
	assert.Nil(t, grace("kept-0"))

	l.target.Run("patch", "role", "jumpset-watcher", "--type=json", "-p", `[{"op": "remove", "path": "/rules/13"}]`)
	l.awaitRefusal("deletecollection", "pods")
	require.Zero(t, l.jumpset("", "reset", "kept-0", "--yes").code)
	l.eventually("the kept disk to go", func(c *assert.CollectT) {
		assert.NotEqual(c, disks["kept-0"], l.rootDisk("kept-0"))
	})
	assert.Nil(t, grace("kept-0"), "a reset also works for a role that may not delete pods")
}

// addLauncher stands in for KubeVirt. The pod stays after a delete, since the target has no kubelet.
func (l *lab) addLauncher(replica string, labels map[string]string) *corev1.Pod {
	launcher := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.target.Namespace, Name: replica, Labels: labels},
		Spec: corev1.PodSpec{
			NodeName: "node", Containers: []corev1.Container{{Name: "compute", Image: "launcher"}},
		},
	}
	require.NoError(l.t, l.target.Create(l.t.Context(), launcher))
	return launcher
}

func aPendingStartIsTakenBack(t *testing.T, l *lab) {
	l.watch()
	l.play(l.loadBalancer, l.world.LeaseController, l.exporters, l.kubeVirt)
	stopCDI := l.play(l.world.CDI)
	l.merge("bindingMode: Immediate", "bindingMode: WaitForFirstConsumer")
	l.request("test", "pool-0")
	l.awaitServed("test")
	stopCDI()
	l.powerOn("pool-0")
	l.eventually("the disk", func(c *assert.CollectT) { assert.NotEmpty(c, l.image("pool-0")) })
	l.release("test")

	l.awaitState("pool-0", contract.StateAvailable)
	l.play(l.world.CDI)
	l.steadily(func() { require.False(t, l.runs("pool-0") || l.image("pool-0") != "") })
}
