package control

import (
	"cmp"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jumpset/jumpset/watcher/internal/observe"
)

var (
	leaseSeconds = describe("lease_seconds_total",
		"How long each client's leases have had a pool's replicas, while a watcher ran.", "set", "client")
	awakeCPUs   = describe("pool_awake_cpus", "The virtual CPUs of a pool's running VMs.", "set")
	awakeMemory = describe("pool_awake_memory_bytes", "The guest memory of a pool's running VMs.", "set")
)

// usage is who uses what, by the watcher's own clock. The zero value is ready.
type usage struct {
	mu       sync.Mutex
	replicas map[string]use
	// seconds has the time that is over, by set and client.
	seconds map[[2]string]float64
}

// use is what a replica takes, and for whom since when.
type use struct {
	set, client  string
	since        time.Time
	cpus, memory int64
}

func useOf(seen *observe.Replica) (u use) {
	if seen.Spec == nil {
		return u
	}
	if u.set = seen.Spec.Set; seen.Lease != nil {
		u.client = seen.Lease.Spec.ClientRef.Name
	}
	// An instance has what its instancetype gives.
	if instance := seen.Instance; instance != nil && !instance.IsFinal() {
		if cpu := instance.Spec.Domain.CPU; cpu != nil {
			u.cpus = int64(cmp.Or(cpu.Sockets, 1)) * int64(cmp.Or(cpu.Cores, 1)) * int64(cmp.Or(cpu.Threads, 1))
		}
		if memory := instance.Spec.Domain.Memory; memory != nil && memory.Guest != nil {
			u.memory = memory.Guest.Value()
		}
	}
	return u
}

func (u *usage) note(replica string, next use, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.replicas == nil {
		u.replicas, u.seconds = map[string]use{}, map[[2]string]float64{}
	}
	u.settle(replica, now)
	next.since = now
	if u.replicas[replica] = next; next.set == "" {
		delete(u.replicas, replica)
	}
}

// settle counts a replica's time so far.
func (u *usage) settle(replica string, now time.Time) {
	if last := u.replicas[replica]; last.client != "" {
		u.seconds[[2]string{last.set, last.client}] += now.Sub(last.since).Seconds()
		last.since = now
		u.replicas[replica] = last
	}
}

func (u *usage) collect(metrics chan<- prometheus.Metric, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	pools := map[string]use{}
	for name, replica := range u.replicas {
		u.settle(name, now)
		sum := pools[replica.set]
		pools[replica.set] = use{cpus: sum.cpus + replica.cpus, memory: sum.memory + replica.memory}
	}
	for set, sum := range pools {
		metrics <- prometheus.MustNewConstMetric(awakeCPUs, prometheus.GaugeValue, float64(sum.cpus), set)
		metrics <- prometheus.MustNewConstMetric(awakeMemory, prometheus.GaugeValue, float64(sum.memory), set)
	}
	for key, seconds := range u.seconds {
		metrics <- prometheus.MustNewConstMetric(leaseSeconds, prometheus.CounterValue, seconds, key[:]...)
	}
}
