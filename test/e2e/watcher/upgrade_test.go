//go:build e2e

package watcher_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

// The releases that began each format of what is stored.
const firstRelease, secondRelease = "c251b11", "7b24cff"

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

func TestUpgrades(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"the watcher first":      upgrade{secondRelease, true}.inMidLease,
		"the renderer first":     upgrade{secondRelease, false}.inMidLease,
		"from the first release": upgrade{firstRelease, true}.inMidLease,
	})
}

// upgrade is from a release, with either the watcher or the renderer first.
type upgrade struct {
	from         string
	watcherFirst bool
}

func (u upgrade) inMidLease(t *testing.T, l *lab) {
	released, pools := cluster.ReleasedBinary(t, u.from), []string{"pool", "kept", "reused"}
	l.commit("minReplicas: 1", "minReplicas: 2", "maxReplicas: 3", "maxReplicas: 2")
	l.addPool("kept", "reclaimPolicy: Delete", "reclaimPolicy: Retain")
	l.addPool("reused", "  minReplicas", "  recycleStrategy: InPlaceReuse\n  minReplicas")
	if u.from != firstRelease {
		l.addPool("warm", parameters, parameters+"    powerOn: true\n")
		// It loses its Services.
		l.addPool("untyped", parameters, parameters+"    powerOn: true\n", "    sshAccess: LoadBalancer\n", "")
		l.target.Kubectl(t, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": %q}, "status": {
			"addresses": [{"type": "InternalIP", "address": "192.0.2.7"}], "conditions": [{"type": "Ready", "status": "True"}]}}`,
			l.target.Namespace), "create", "-f", "-")
		pools = append(pools, "warm", "untyped")
	}
	l.git.renderer, l.git.ignoresPower = released, true
	old := l.watchWith(released)
	l.playAll()
	l.merge()
	undisturbed := l.putInMidLease(pools)

	l.management.Run("patch", "exporter", "kept-1", "--type=merge", "-p", `{"spec": {"enabled": false}}`)
	require.Zero(t, l.connect().code)

	steps := []func(){func() { old.stop(); l.watch() }, func() { l.git.renderer = ""; l.merge() }}
	if !u.watcherFirst {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		step()
		l.steadily(undisturbed)
		l.steadily(undisturbed)
	}
	// The changelog's remedy for an idle exporter of InPlaceReuse, which does not stop.
	l.change(func(w *world) {
		if e := w.Running("reused-1"); e != nil && e.Stock {
			w.Crash(e)
		}
	})
	for _, pool := range slices.DeleteFunc(slices.Clone(pools), func(pool string) bool { return pool == "kept" }) {
		l.awaitHeld(pool + "-1")
		l.eventually(pool+"-1 to run jumpset's drivers", func(c *assert.CollectT) {
			l.change(func(w *world) { assert.True(c, w.Running(pool+"-1") != nil && !w.Running(pool+"-1").Stock) })
		})
		l.awaitState(pool+"-1", contract.StateAvailable)
	}
	undisturbed()

	assert.True(t, cluster.Get[jumpstarter.Exporter](l.management, "kept-1").Disabled())

	l.git.ignoresPower = false
	l.target.Kubectl(t, l.manifests(l.render(render.Target)), "--as", argoCD, "--as-group=system:masters",
		"apply", "-f", "-")
	assert.Regexp(t, "^(Manual ?)+$",
		l.target.Run("get", "virtualmachines", "-o", "jsonpath={.items[*].spec.runStrategy}"))
	l.steadily(undisturbed)

	disks := map[string]types.UID{}
	for _, pool := range pools {
		disks[pool] = l.rootDisk(pool + "-0")
		l.release(pool)
	}
	l.awaitState("kept-0", contract.StateRetained)
	l.awaitState("reused-0", contract.StateAvailable)
	l.awaitNewDisk("pool-0", disks["pool"])
	assert.Equal(t, disks["kept"], l.rootDisk("kept-0"))
	assert.Equal(t, disks["reused"], l.rootDisk("reused-0"))
}

// putInMidLease gives each pool a replica that is leased, and one that has been. It
// returns a check that no VM, disk or lease has changed since.
func (l *lab) putInMidLease(pools []string) (undisturbed func()) {
	sessions, used := map[string]*fake.Exporter{}, map[string]types.UID{}
	for _, pool := range pools {
		l.request(pool+"-before", pool+"-1")
		l.request(pool, pool+"-0")
	}
	for _, pool := range pools {
		l.awaitServed(pool + "-before")
		sessions[pool], used[pool] = l.awaitServed(pool), l.use(pool+"-1")
		l.use(pool + "-0")
		l.release(pool + "-before")
	}
	for _, pool := range pools {
		switch pool {
		case "kept":
			l.awaitState("kept-1", contract.StateRetained)
			l.eventually("kept-1 to stop", func(c *assert.CollectT) { assert.Empty(c, l.instance("kept-1")) })
			continue
		case "pool", "warm", "untyped":
			l.awaitNewDisk(pool+"-1", used[pool])
		}
		l.awaitState(pool+"-1", contract.StateAvailable)
	}
	identities := func() string {
		return l.target.Run("get", "virtualmachines,virtualmachineinstances,pvc,services", "-l", contract.LabelReplica+"!=untyped-1", "-o",
			`jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.uid}{"\n"}{end}`) + string(l.rootDisk("untyped-1")) + string(l.instance("untyped-1"))
	}
	before := identities()
	return func() {
		require.Equal(l.t, before, identities())
		for pool, s := range sessions {
			require.Equal(l.t, s, l.serving(pool))
		}
	}
}

func (l *lab) awaitHeld(replica string) {
	l.t.Helper()
	l.eventually(replica+" to be held", func(c *assert.CollectT) {
		assert.Contains(c, cluster.Get[kubevirtv1.VirtualMachine](l.target, replica).Annotations,
			contract.Group+"/held")
	})
}
