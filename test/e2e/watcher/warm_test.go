//go:build e2e

package watcher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

func TestWarm(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"a lease gets a running guest": warmGuest,
		"a rollout stops at a failure": rolloutStops,
		"existing disks stay":          existingDisks,
	})
}

const parameters = "  parameters:\n"

func (l *lab) boot(replica string) types.UID {
	if instance := cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica); instance != nil {
		return instance.UID
	}
	return ""
}

func warmGuest(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(parameters, parameters+"    powerOn: true\n", "maxReplicas: 3", "maxReplicas: 1")
	l.awaitState("pool-0", contract.StateAvailable)
	boot, disk := l.boot("pool-0"), l.rootDisk("pool-0")
	require.NotEmpty(t, boot)

	l.request("first", "")
	l.awaitServed("first")
	assert.Equal(t, boot, l.boot("pool-0"))
	l.awaitQueueClosed("pool-0")
	l.request("second", "")
	l.release("first")
	l.awaitServed("second")
	assert.NotContains(t, []types.UID{"", boot}, l.boot("pool-0"))
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))

	disk = l.rootDisk("pool-0")
	l.merge(parameters, parameters+"    suspend: true\n")
	l.request("third", "")
	l.steadily(func() { assert.True(t, l.runs("pool-0")) })
	l.release("second")
	l.awaitState("pool-0", contract.StateStandby, "suspended")
	l.eventually("the VM to halt", func(c *assert.CollectT) { assert.False(c, l.runs("pool-0")) })
	assert.Equal(t, disk, l.rootDisk("pool-0"))
	assert.False(t, l.status(t).Ready)

	l.merge("suspend: true", "suspend: false")
	l.awaitServed("third")
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}

func rolloutStops(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge(parameters, parameters+"    powerOn: true\n", "minReplicas: 1", "minReplicas: 3")
	for _, replica := range replicas {
		l.awaitState(replica, contract.StateAvailable)
	}
	boot := l.boot("pool-2")

	const broken = "    hostname: typo-{index}\n    bootTimeout: 2s\n"
	l.merge(parameters, parameters+broken)
	l.awaitState("pool-0", contract.StateFailed, "not ready 2s after power-on")
	l.awaitState("pool-2", contract.StateAvailable, "the rollout has stopped, because pool-0 has failed")
	assert.Contains(t, l.jumpset("", "status").stdout, "pool-1, pool-2: the rollout has stopped")

	l.merge(broken, "")
	l.awaitState("pool-0", contract.StateAvailable)
	assert.Equal(t, boot, l.boot("pool-2"), "a revert leaves alone what had not moved")
}

func existingDisks(t *testing.T, l *lab) {
	require.NoError(t,
		l.target.Create(t.Context(),
			fake.NewClaim(metav1.ObjectMeta{Namespace: l.target.Namespace, Name: "pool-0-root"})))
	disk := l.rootDisk("pool-0")
	l.watch()
	l.playAll()
	l.merge("      type: dataVolume\n", "      persistentVolumeClaim: {claimName: '{replica}-root'}\n",
		"maxReplicas: 3", "maxReplicas: 1\n  recycleStrategy: InPlaceReuse")
	l.request("first", "")
	l.awaitServed("first")
	assert.Equal(t, disk, l.use("pool-0"))
	l.release("first")
	l.awaitState("pool-0", contract.StateAvailable)

	require.Zero(t, l.jumpset("", "reset", "pool-0").code)
	l.eventually("the reset to halt it", func(c *assert.CollectT) { assert.False(c, l.runs("pool-0")) })
	l.awaitState("pool-0", contract.StateAvailable)
	assert.Equal(t, disk, l.rootDisk("pool-0"))
}
