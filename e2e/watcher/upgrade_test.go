//go:build e2e

package watcher_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/cluster"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/render/contract"
)

const firstRelease = "c251b11"

// renderWith runs another build's renderer.
func (l *lab) renderWith(binary string, where render.Cluster) (objects []render.Object) {
	cmd := exec.Command(binary, "render", "-f", "-", "-o", "json", "--cluster", string(where))
	cmd.Stdin = strings.NewReader(l.git.source)
	text, err := cmd.Output()
	require.NoError(l.t, err)
	var list struct{ Items []json.RawMessage }
	require.NoError(l.t, json.Unmarshal(text, &list))
	for _, item := range list.Items {
		var object metav1.PartialObjectMetadata
		require.NoError(l.t, json.Unmarshal(item, &object))
		ref := render.Ref{
			APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		}
		objects = append(objects, render.Object{Ref: ref, Cluster: where, JSON: item})
	}
	return objects
}

func upgradeInMidLease(t *testing.T, l *lab) {
	released := cluster.ReleasedBinary(t, firstRelease)
	l.commit("minReplicas: 1", "minReplicas: 2", "maxReplicas: 3", "maxReplicas: 2")
	l.addPool("kept", "reclaimPolicy: Delete", "reclaimPolicy: Retain")
	l.addPool("reused", "  minReplicas", "  recycleStrategy: InPlaceReuse\n  minReplicas")
	l.git.renderer = released
	old := l.watchWith(released)
	l.playAll()
	l.merge()

	// Each pool has a replica in mid-lease, and one that a lease has used before.
	pools, sessions, disks := []string{"pool", "kept", "reused"}, map[string]session{}, map[string]types.UID{}
	for _, pool := range pools {
		l.request(pool+"-before", pool+"-1")
		l.request(pool, pool+"-0")
	}
	for _, pool := range pools {
		l.awaitServed(pool + "-before")
		sessions[pool], disks[pool+"-0"], disks[pool+"-1"] = l.awaitServed(pool), l.use(pool+"-0"), l.use(pool+"-1")
		l.release(pool + "-before")
	}
	l.awaitState("kept-1", contract.StateRetained)
	l.eventually("the old watcher's reset", func(c *assert.CollectT) {
		assert.NotContains(c, []types.UID{"", disks["pool-1"]}, l.rootDisk("pool-1"))
	})
	l.awaitState("pool-1", contract.StateAvailable)
	disks["pool-1"] = l.rootDisk("pool-1")

	identities := func() string {
		return l.target.Run("get", "virtualmachines,services", "-o", "jsonpath={.items[*].metadata.uid}") +
			l.management.Run("get", "pods", "-l", contract.LabelExporter, "-o", "name")
	}
	before := identities()
	undisturbed := func() {
		require.Equal(t, before, identities())
		for replica, disk := range disks {
			require.Equal(t, disk, l.rootDisk(replica), replica)
		}
		for pool, s := range sessions {
			require.Equal(t, s, l.serving(pool))
			require.True(t, l.runs(pool+"-0"))
		}
	}
	old.stop()
	l.watch()
	l.awaitHeld("pool-0")
	l.steadily(undisturbed)

	l.git.renderer = ""
	l.merge()
	require.NotNil(t, cluster.Get[corev1.ConfigMap](l.management, "jumpset-pool.pool"))
	l.awaitHeld("pool-1")
	l.steadily(undisturbed)

	for _, pool := range pools {
		l.release(pool)
	}
	l.awaitState("kept-0", contract.StateRetained)
	l.awaitState("reused-0", contract.StateAvailable)
	l.eventually("the new watcher's reset", func(c *assert.CollectT) {
		assert.NotEqual(c, disks["pool-0"], l.rootDisk("pool-0"))
	})
	for _, replica := range []string{"kept-0", "kept-1", "reused-0", "reused-1"} {
		assert.Equal(t, disks[replica], l.rootDisk(replica), replica)
	}
}

func (l *lab) awaitHeld(replica string) {
	l.t.Helper()
	l.eventually(replica+" to be held", func(c *assert.CollectT) {
		assert.Contains(c, cluster.Get[kubevirtv1.VirtualMachine](l.target, replica).Annotations,
			contract.Group+"/held")
	})
}
