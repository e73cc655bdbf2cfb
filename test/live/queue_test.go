//go:build live

package live_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

func (l *lab) leasesOf(set string) (leases []jumpstarter.Lease) {
	for _, lease := range cluster.List[jumpstarter.LeaseList](l.management).Items {
		if lease.Spec.Selector.MatchLabels[contract.LabelSet] == set {
			leases = append(leases, lease)
		}
	}
	return leases
}

func (l *lab) visitFromPython(client, set string) (answer visit) {
	cmd := exec.Command(program("python"), cluster.Root(l.t)+"/test/live/testdata/visit.py",
		clientFile(client), contract.LabelSet+"="+set, client)
	var log strings.Builder
	cmd.Dir, cmd.Stderr = scratch, &log
	output, err := cmd.Output()
	assert.NoError(l.t, err, log.String())
	assert.NoError(l.t, json.Unmarshal(output, &answer))
	return answer
}

func fourQueuedClients(l *lab) {
	l.newPool("queue")
	l.awaitState("queue-0", contract.StateAvailable)
	clean := []string{"first.img"}
	first := l.shell("alice", ofSet("queue"))
	assert.Equal(l.t, clean, first.visit("first").Found["root"])

	var queued sync.WaitGroup
	for _, client := range clients[:2] {
		queued.Go(func() { assert.Equal(l.t, clean, l.visitFromPython(client, "queue").Found["root"], client) })
	}
	for _, client := range clients[2:] {
		s := l.shell(client, ofSet("queue"))
		s.patience *= 3
		queued.Go(func() {
			assert.Equal(l.t, clean, s.visit(client).Found["root"], client)
			s.leave()
			log, err := os.ReadFile(s.log)
			assert.NoError(l.t, err)
			assert.NotContains(l.t, string(log), "retrying")
		})
	}
	eventually(l.t, "all four to queue", func(c *assert.CollectT) { assert.Len(c, l.leasesOf("queue"), 5) })
	first.leave()
	queued.Wait()
	assert.Len(l.t, l.leasesOf("queue"), 5, "a retry would be one more")
}

func scaleDownWithAStandingQueue(l *lab) {
	p := l.newPool("shrink", "minReplicas: 1", "minReplicas: 2", "maxReplicas: 1", "maxReplicas: 2")
	l.awaitState("shrink-0", contract.StateAvailable)
	l.awaitState("shrink-1", contract.StateAvailable)
	for range 4 {
		l.createLease("alice", ofSet("shrink"))
	}
	l.awaitState("shrink-1", contract.StateLeased)
	p.merge("minReplicas: 2", "minReplicas: 1", "maxReplicas: 2", "maxReplicas: 1")

	for _, lease := range l.leasesOf("shrink") {
		if lease.Status.ExporterRef.Name == "shrink-1" {
			l.jmp("alice", "delete leases", lease.Name)
		}
	}
	eventually(l.t, "the scale-down to finish", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[jumpstarter.Exporter](l.management, "shrink-1"))
		assert.Empty(c, l.target.Run("get", "virtualmachines", "-l", contract.LabelReplica+"=shrink-1", "-o", "name"))
	})
	waiting := 0
	for _, lease := range l.leasesOf("shrink") {
		if lease.Waiting() {
			waiting++
		}
	}
	require.Equal(l.t, 2, waiting, "the queue still stands")
}
