//go:build e2e

package watcher_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

func TestLifecycle(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"grows, resets and shrinks":    growsResetsAndShrinks,
		"no merge ends a lease":        noMergeEndsALease,
		"a reset wipes only its own":   resetWipesOnlyItsOwn,
		"killed after every step":      killedAfterEveryStep,
		"new image":                    newImage,
		"retain and quarantine":        retainAndQuarantine,
		"in-place reuse":               inPlaceReuse,
		"an exporter that keeps dying": exporterKeepsDying,
		"a mistyped exporter image":    mistypedExporterImage,
		"Jumpstarter is down":          jumpstarterIsDown,
		"a new pod must register":      newPodMustRegister,
		"state behind a long name":     stateBehindALongName,
		"slow storage":                 slowStorage,
		"a VM that cannot start":       aVMThatCannotStart,
		"a mistyped canary":            mistypedCanary,
		"a merge before power-on":      mergeBeforePowerOn,
		"a stuck finalizer":            stuckFinalizer,
		"an unreadable pool":           unreadablePool,
		"a reset request is overtaken": resetRequestIsOvertaken,
		"mistakes name their cause":    mistakesNameTheirCause,
	})
}

var replicas = []string{"pool-0", "pool-1", "pool-2"}

func (l *lab) states(t require.TestingT) (states []contract.State) {
	for _, replica := range l.status(t).Pools[0].Replicas {
		states = append(states, replica.State)
	}
	return states
}

func growsResetsAndShrinks(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge()
	l.awaitState("pool-0", contract.StateAvailable)
	assert.Empty(t, l.rootDisk("pool-1"), "standby costs no disk")

	used := map[string]types.UID{}
	for _, lease := range []string{"a", "b", "c"} {
		l.request(lease, "")
	}
	for _, lease := range []string{"a", "b", "c"} {
		replica := l.awaitServed(lease).Replica
		used[replica] = l.use(replica)
	}
	require.Len(t, used, 3)
	assert.Regexp(t, `pool-2 +Leased +\S+ +[abc] \(ci\) +LeaseReady`, l.jumpset("", "status").stdout)

	l.request("queued", "")
	l.release("a")
	next := l.awaitServed("queued").Replica
	assert.NotEqual(t, used[next], l.rootDisk(next))
	assert.False(t, l.runs(next))

	for _, lease := range []string{"b", "c", "queued"} {
		l.release(lease)
	}
	l.eventually("the pool to shrink", func(c *assert.CollectT) {
		assert.ElementsMatch(c, []contract.State{contract.StateAvailable, contract.StateStandby, contract.StateStandby},
			l.states(c))
		assert.Len(c, cluster.List[corev1.PodList](l.management, client.HasLabels{contract.LabelExporter}).Items, 1)
	})
	for _, replica := range replicas {
		assert.NotEqual(t, used[replica], l.rootDisk(replica))
		assert.False(t, l.runs(replica))
	}
}

// longCloudInit has to be rendered as a Secret for each VM.
var longCloudInit = "packages: [docker.io]\n      # " + strings.Repeat("x", 2048)

func noMergeEndsALease(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("packages: [docker.io]", longCloudInit)
	l.request("test", "pool-2")
	first := l.awaitServed("test")
	disk := l.use("pool-2")
	l.awaitState("pool-2", contract.StateLeased)

	l.change(func(w *world) { w.Crash(first) })
	resumed := l.awaitServed("test")
	assert.NotEqual(t, first.Pod, resumed.Pod)

	rendered := func() string {
		selector := contract.LabelReplica + "=pool-2"
		return l.management.Run("get", "configmaps,exporters,deployments", "-l", selector, "-o", "name") +
			l.target.Run("get", "virtualmachines,services,secrets,datavolumes", "-l", selector, "-o", "name")
	}
	before := rendered()
	require.Contains(t, before, "secret/")
	l.moveService("pool-2-ssh", "192.0.2.50")
	l.awaitSSH("pool-2", "192.0.2.50")
	l.merge("exporter:1", "exporter:2")
	l.merge("maxReplicas: 3", "maxReplicas: 1")
	l.eventually("the idle replica to be pruned", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[kubevirtv1.VirtualMachine](l.target, "pool-1"))
	})
	time.Sleep(2 * aWhile)
	assert.Equal(t, before, rendered())
	assert.Equal(t, resumed, l.serving("test"))
	assert.Equal(t, disk, l.rootDisk("pool-2"))
	assert.True(t, l.runs("pool-2"))
	assert.Contains(t, l.jumpset("", "reset", "pool-2").stderr, "is leased to ci")

	l.release("test")
	l.eventually("the scale-down to finish", func(c *assert.CollectT) { assert.Empty(c, rendered()) })
}

func resetWipesOnlyItsOwn(t *testing.T, l *lab) {
	for _, name := range []string{"pool-0-shared", "pool-0-backup", "persistent-state-for-pool-0-other"} {
		require.NoError(t,
			l.target.Create(t.Context(), fake.NewClaim(metav1.ObjectMeta{Namespace: l.target.Namespace, Name: name})))
	}
	l.watch()
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 1", "bindingMode: Immediate", "bindingMode: WaitForFirstConsumer",
		"    storage:\n", `    tpm: {persistent: true}
    disks:
      - {name: scratch, size: 1Gi, source: {blank: {}}}
      - {name: shared, persistentVolumeClaim: {claimName: pool-0-shared}}
    storage:
`)
	l.request("test", "")
	l.awaitServed("test")
	claims := func() string { return l.target.Run("get", "pvc", "-o", "jsonpath={.items[*].metadata.uid}") }
	notItsOwn := claims()
	assert.Len(t, strings.Fields(notItsOwn), 4, "the three above and the image: disks wait for power-on")

	// A flash that was cut off leaves its spare volume.
	l.flash("pool-0", "pool-0-root")
	l.flash("pool-0", "pool-0-root.flash")
	l.use("pool-0")
	assert.Len(t, strings.Fields(claims()), 8,
		"also the flashed root and its spare, the scratch disk and the TPM's state")

	l.release("test")
	l.eventually("the reset", func(c *assert.CollectT) { assert.Equal(c, notItsOwn, claims()) })
	l.awaitState("pool-0", contract.StateAvailable)
}

func killedAfterEveryStep(t *testing.T, l *lab) {
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 1")
	kills := 0
	until := func(lease string) {
		for deadline := time.Now().Add(2 * patience); l.serving(lease) == nil; kills++ {
			require.True(t, time.Now().Before(deadline), "lease %s was never served", lease)
			w := l.watch()
			select {
			case <-w.acted:
			case <-time.After(2 * aWhile):
			}
			w.kill()
		}
	}
	l.request("first", "")
	until("first")
	disk := l.use("pool-0")

	// The whole lease passes unseen, and leaves no Lease behind.
	l.management.Run("delete", "leases.jumpstarter.dev", "first")
	l.eventually("the exporter to exit", func(c *assert.CollectT) {
		assert.Contains(c, l.management.Run("get", "pods"), "Running   1")
	})
	l.request("second", "")
	until("second")
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
	assert.False(t, l.runs("pool-0"))
	assert.Greater(t, kills, 5)
}

func exporterKeepsDying(t *testing.T, l *lab) {
	l.world.Crashing = true
	l.watch()
	l.playAll()
	l.merge("maxReplicas: 3", "maxReplicas: 1")
	l.awaitState("pool-0", contract.StateFailed, "keeps exiting", "exit status 1", "its last words")
	assert.Contains(t, l.history("pool-0"), "starting | its last words")
	disk := l.rootDisk("pool-0")

	l.change(func(w *world) { w.Crashing = false })
	l.awaitState("pool-0", contract.StateAvailable)
	assert.Equal(t, disk, l.rootDisk("pool-0"), "an unused disk is not cloned again")
}
