//go:build live

package live_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

// firstSyncCost logs what Argo CD's controller spends on 100 replicas, as init sets it up.
// It also holds the estimate of an Application's size to the real one.
func firstSyncCost(l *lab) {
	const name = "large"
	p := l.initPool(name)
	p.git.write(p.file("pool.yaml"), []byte(strings.ReplaceAll(poolYAML, "NAME", name)))
	p.change("pool.yaml", "minReplicas: 1", "minReplicas: 0", "maxReplicas: 1", "maxReplicas: 100")
	began, before := time.Now(), cluster.CPUTime(l.t, l.argoCD.pid)
	p.install()
	largest := p.awaitFirstSync()
	p.awaitSynced()
	l.t.Log("it took", time.Since(began).Round(time.Second), "and",
		(cluster.CPUTime(l.t, l.argoCD.pid) - before).Round(time.Second), "of the controller's CPU")
	p.checkEstimate(render.Management, largest)
	p.checkEstimate(render.Target, largest)
}

// awaitFirstSync returns the largest size of each Application. One shrinks again if Argo CD's
// cache lags, since it then syncs a few objects anew and keeps only that sync's result.
func (p pool) awaitFirstSync() map[string]int {
	largest := map[string]int{}
	require.EventuallyWithT(p.t, func(c *assert.CollectT) {
		for _, name := range p.applications() {
			app := p.application(c, name)
			largest[name] = max(largest[name], app.Bytes)
			assert.Equal(c, "Succeeded", app.Status.OperationState.Phase)
		}
	}, 10*time.Minute, time.Second)
	return largest
}

func (p pool) checkEstimate(side render.Cluster, largest map[string]int) {
	documents, _ := render.Parse("pool.yaml", []byte(p.git.read(p.file("pool.yaml"))))
	estimate := 0
	for _, o := range render.Render(documents, render.Options{Cluster: side}).Objects {
		estimate += render.ApplicationSize(o.APIVersion, o.Kind, o.Namespace, o.Name, o.JSON)
	}
	size := largest[fmt.Sprintf("%s-%s", p.name, side)]
	p.t.Log("the", side, "Application has", size, "bytes, estimated at", estimate)
	assert.InEpsilon(p.t, size, estimate, 0.15)
}

// oneSelectorSpansPaths is what docs/tasks/argocd.md says to do with a pool that outgrows its Application.
func oneSelectorSpansPaths(l *lab) {
	for _, name := range []string{"span-a", "span-b"} {
		l.newPool(name, "minReplicas: 1", "minReplicas: 0", "{pool: "+name+"}", "{pool: span}").awaitSynced()
	}
	alice := l.shell("alice", "--selector=pool=span")
	first := alice.visit("alice")
	bob := l.shell("bob", "--selector=pool=span")
	assert.ElementsMatch(l.t, []string{"span-a-0", "span-b-0"}, []string{first.VM, bob.visit("bob").VM})
	alice.leave()
	bob.leave()
}
