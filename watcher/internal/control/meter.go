package control

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

var states = []contract.State{
	contract.StateStandby, contract.StatePreparing, contract.StateAvailable,
	contract.StateLeased, contract.StateResetting,
	contract.StateRetained, contract.StateQuarantined, contract.StateWaiting, contract.StateFailed,
}

// meter keeps the metrics of pools, and remembers what it has counted. Only the scaling task uses it.
type meter struct {
	replicas map[string]series
	counts   map[series]int
	leases   map[types.UID]bool
}

type series struct {
	set   string
	state contract.State
}

func (m *meter) measurePools(members []lifecycle.Member, waiting []lifecycle.Demand) {
	if m.replicas == nil {
		m.replicas, m.counts = map[string]series{}, map[series]int{}
	}
	for i := range members {
		m.move(members[i].Name, series{members[i].Set, cmp.Or(members[i].State, contract.StateWaiting)})
	}
	if len(m.replicas) > len(members) {
		gone := maps.Clone(m.replicas)
		for i := range members {
			delete(gone, members[i].Name)
		}
		for name := range gone {
			m.move(name, series{})
		}
	}
	sizes := map[string]int{}
	for of, count := range m.counts {
		sizes[of.set] += count
	}
	waitingLeases.WithLabelValues().Set(float64(len(waiting)))
	queues := queuesOf(members, waiting)
	for set, size := range sizes {
		if size == 0 {
			m.forget(set)
			continue
		}
		for _, state := range states {
			poolReplicas.WithLabelValues(set, string(state)).Set(float64(m.counts[series{set, state}]))
		}
		measureQueue(set, queues[set])
	}
}

// move puts a replica in a series or, given the zero one, in none.
func (m *meter) move(replica string, to series) {
	from, known := m.replicas[replica]
	if from == to {
		return
	}
	if known {
		m.counts[from]--
		delete(m.replicas, replica)
		replicaState.DeleteLabelValues(from.set, replica, string(from.state))
	}
	if to != (series{}) {
		m.counts[to]++
		m.replicas[replica] = to
		replicaState.WithLabelValues(to.set, replica, string(to.state)).Set(1)
	}
}

func (m *meter) forget(set string) {
	maps.DeleteFunc(m.counts, func(of series, _ int) bool { return of.set == set })
	for _, vector := range []*prometheus.GaugeVec{poolReplicas, poolWaiting, waitingSince} {
		vector.DeletePartialMatch(prometheus.Labels{"set": set})
	}
}

// queuesOf returns, by set, when each lease that it could serve was made.
func queuesOf(members []lifecycle.Member, waiting []lifecycle.Demand) map[string][]int64 {
	// The leases of a burst ask for the same.
	queues, setsFor := map[string][]int64{}, map[string]map[string]bool{}
	for _, lease := range waiting {
		wants := fmt.Sprintln(lease.Exporter, lease.AllowDisabled, lease.Selector)
		if setsFor[wants] == nil {
			setsFor[wants] = setsMatching(lease, members)
		}
		for set := range setsFor[wants] {
			queues[set] = append(queues[set], lease.Since.Unix())
		}
	}
	return queues
}

func setsMatching(lease lifecycle.Demand, members []lifecycle.Member) map[string]bool {
	sets := map[string]bool{}
	for i := range members {
		if member := &members[i]; !sets[member.Set] && lease.Matches(member) {
			sets[member.Set] = true
		}
	}
	return sets
}

func measureQueue(set string, since []int64) {
	poolWaiting.WithLabelValues(set).Set(float64(len(since)))
	if since == nil {
		waitingSince.DeleteLabelValues(set)
	} else {
		waitingSince.WithLabelValues(set).Set(float64(slices.Min(since)))
	}
}

// measureWaits counts each lease once, unless it began before this watcher did.
func (m *meter) measureWaits(active []*jumpstarter.Lease, watchedSince time.Time) {
	counted := make(map[types.UID]bool, len(active))
	for _, lease := range active {
		replica, ours := m.replicas[lease.Status.ExporterRef.Name]
		counted[lease.UID] = true
		if ours && !m.leases[lease.UID] && lease.Status.BeginTime.Unix() >= watchedSince.Unix() {
			leaseWait.WithLabelValues(replica.set).
				Observe(max(lease.Status.BeginTime.Sub(lease.Requested()).Seconds(), 0))
		}
	}
	m.leases = counted
}
