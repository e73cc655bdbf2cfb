//go:build live

package live_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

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

// twoLeasesOnOneExporter forces what Jumpstarter's controller does in a race. The
// controller then names either lease to the exporter, and goes from one to the other with no gap.
func twoLeasesOnOneExporter(strategy string, found ...string) func(*lab) {
	return func(l *lab) {
		set := "two-" + strings.ToLower(strategy)
		replica := set + "-0"
		l.newPool(set, "  minReplicas:", "  recycleStrategy: "+strategy+"\n  minReplicas:")
		first := l.createLease("alice", ofSet(set))
		alice := l.shell("alice", "--lease="+first)
		alice.visit("first")

		second := l.createLease("bob", ofSet(set))
		l.management.Run("patch", "leases.jumpstarter.dev", second, "--subresource=status", "--type=merge",
			"-p", `{"status": {"exporterRef": {"name": "`+replica+`"}}}`)
		l.awaitSuccess("{ jumpset status " + set + " --target-context target || true; } | grep 'lease " + second + " is assigned'")
		assert.Equal(l.t, []string{"first.img", "first"}, alice.say("again").Found["root"])
		alice.leave()

		l.management.Run("delete", "pods", "-l", contract.LabelExporter+"="+replica, "--grace-period=1")
		alice = l.shell("alice", "--lease="+first)
		assert.Equal(l.t, []string{"first.img", "first", "again"}, alice.say("resumed").Found["root"])
		alice.leave()

		l.jmp("alice", "delete leases", first)
		l.awaitSuccess("kubectl --context target get poddisruptionbudget " + contract.LockName(replica) +
			" -o yaml | grep " + second)
		bob := l.shell("bob", "--lease="+second)
		assert.Equal(l.t, found, bob.visit("second").Found["root"])
		bob.leave()
		l.jmp("bob", "delete leases", second)
	}
}

func aBookedLeaseWakesItsReplica(l *lab) {
	l.newPool("booked", "minReplicas: 1", "minReplicas: 0")
	l.awaitState("booked-0", contract.StateStandby)
	lease := strings.TrimSpace(l.jmp("alice", "create lease", ofSet("booked"), "--duration=1h", "--output=name",
		"--begin-time="+time.Now().Add(9*time.Minute).UTC().Format(time.RFC3339)))
	l.awaitState("booked-0", contract.StateAvailable)
	assert.True(l.t, cluster.Get[jumpstarter.Lease](l.management, lease).Booked())
	l.jmp("alice", "delete leases", lease)
}
