package control

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
)

func TestUsageCountsEachClientsTimeOnce(t *testing.T) {
	var u usage
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	u.note("a-0", use{set: "a", client: "alice", cpus: 2, memory: 100}, at(0))
	u.note("a-1", use{set: "a", client: "alice", cpus: 2, memory: 100}, at(5))
	u.note("a-1", use{set: "a", client: "bob", cpus: 4, memory: 100}, at(10))
	u.note("b-0", use{set: "b", client: "bob"}, at(10))
	u.note("b-0", use{}, at(12))
	scrape := prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) { u.collect(metrics, at(30)) })
	for range 2 {
		assert.NoError(t, testutil.CollectAndCompare(scrape, strings.NewReader(`
# HELP jumpset_lease_seconds_total How long each client's leases have had a pool's replicas, while a watcher ran.
# TYPE jumpset_lease_seconds_total counter
jumpset_lease_seconds_total{client="alice",set="a"} 35
jumpset_lease_seconds_total{client="bob",set="a"} 20
jumpset_lease_seconds_total{client="bob",set="b"} 2
# HELP jumpset_pool_awake_cpus The virtual CPUs of a pool's running VMs.
# TYPE jumpset_pool_awake_cpus gauge
jumpset_pool_awake_cpus{set="a"} 6
`), "jumpset_lease_seconds_total", "jumpset_pool_awake_cpus"))
	}
}
