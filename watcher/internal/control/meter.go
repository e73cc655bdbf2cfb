package control

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

var states = []contract.State{
	contract.StateStandby, contract.StatePreparing, contract.StateAvailable, contract.StateLeased, contract.StateResetting,
	contract.StateRetained, contract.StateQuarantined, contract.StateWaiting, contract.StateFailed,
}

// meter keeps the metrics of pools, and remembers what it has counted. Only the scaling task uses it.
type meter struct {
	replicas map[string]series
	sets     []string
	leases   map[types.UID]bool
}

type series struct {
	set   string
	state contract.State
}

func (m *meter) measurePools(members []lifecycle.Member, waiting []lifecycle.Demand) {
	waitingLeases.WithLabelValues().Set(float64(len(waiting)))
	replicas, counts, sets := map[string]series{}, map[series]float64{}, map[string][]lifecycle.Member{}
	for _, member := range members {
		now := series{member.Set, cmp.Or(member.State, contract.StateWaiting)}
		replicas[member.Name], sets[member.Set] = now, append(sets[member.Set], member)
		if counts[now]++; m.replicas[member.Name] != now {
			replicaState.WithLabelValues(now.set, member.Name, string(now.state)).Set(1)
		}
	}
	for name, old := range m.replicas {
		if replicas[name] != old {
			replicaState.DeleteLabelValues(old.set, name, string(old.state))
		}
	}
	for set, members := range sets {
		for _, state := range states {
			poolReplicas.WithLabelValues(set, string(state)).Set(counts[series{set, state}])
		}
		measureQueue(set, members, waiting)
	}
	for _, set := range m.sets {
		for _, vector := range []*prometheus.GaugeVec{poolReplicas, poolWaiting, waitingSince} {
			if sets[set] == nil {
				vector.DeletePartialMatch(prometheus.Labels{"set": set})
			}
		}
	}
	m.replicas, m.sets = replicas, slices.Collect(maps.Keys(sets))
}

func measureQueue(set string, members []lifecycle.Member, waiting []lifecycle.Demand) {
	var since []int64
	for _, lease := range waiting {
		if slices.ContainsFunc(members, lease.Matches) {
			since = append(since, lease.Since.Unix())
		}
	}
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
		if counted[lease.UID] = true; ours && !m.leases[lease.UID] && lease.Status.BeginTime.Unix() >= watchedSince.Unix() {
			leaseWait.WithLabelValues(replica.set).Observe(max(lease.Status.BeginTime.Sub(lease.Requested()).Seconds(), 0))
		}
	}
	m.leases = counted
}
