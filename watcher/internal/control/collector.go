package control

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

// described has each metric that Collect reports.
var described []*prometheus.Desc

func describe(name, help string, labels ...string) *prometheus.Desc {
	metric := prometheus.NewDesc("jumpset_"+name, help, labels, nil)
	described = append(described, metric)
	return metric
}

// These are worked out at each scrape.
var (
	active = describe("watcher_active",
		"1 while this watcher leads and can read the management cluster. Otherwise it is absent.")
	replicaState  = describe("replica_state", "1 for the state that each replica is in.", "set", "replica", "state")
	poolReplicas  = describe("pool_replicas", "A pool's replicas in each state.", "set", "state")
	poolAlarms    = describe("pool_alarms", "A pool's replicas that have an alarm.", "set")
	waitingLeases = describe("waiting_leases", "Leases in the namespace that wait for an exporter.")
	poolWaiting   = describe("pool_waiting_leases",
		"Waiting leases that a pool could serve. One lease can count for several pools.", "set")
	waitingSince = describe("pool_waiting_since_seconds",
		"When a pool's oldest waiting lease was made, in Unix time.", "set")
)

// Describe lists what Collect reports.
func (c *Controller) Describe(metrics chan<- *prometheus.Desc) {
	for _, metric := range described {
		metrics <- metric
	}
}

// Collect reports on the pools, if this watcher is at work on them.
func (c *Controller) Collect(metrics chan<- prometheus.Metric) {
	if c.queue.Load() == nil || c.Health() != nil {
		return
	}
	set := func(of *prometheus.Desc, value int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(of, prometheus.GaugeValue, float64(value), labels...)
	}
	pools, waiting := map[string][]lifecycle.Member{}, observe.Waiting(c.cached(context.Background()))
	set(active, 1)
	c.usage.collect(metrics, time.Now())
	set(waitingLeases, int64(len(waiting)))
	for _, m := range c.census.all() {
		pools[m.Set] = append(pools[m.Set], m)
		set(replicaState, 1, m.Set, m.Name, string(m.Status.State))
	}
	for pool, members := range pools {
		states, alarms := map[contract.State]int64{}, int64(0)
		for _, m := range members {
			states[m.Status.State]++
			if m.Status.Alarm != "" {
				alarms++
			}
		}
		for _, state := range contract.States {
			set(poolReplicas, states[state], pool, string(state))
		}
		set(poolAlarms, alarms, pool)
		since := queueOf(members, waiting)
		set(poolWaiting, int64(len(since)), pool)
		if len(since) > 0 {
			set(waitingSince, slices.Min(since), pool)
		}
	}
}

// queueOf returns when each lease was made that some members could serve.
func queueOf(members []lifecycle.Member, waiting []lifecycle.Demand) (since []int64) {
	for _, lease := range waiting {
		if slices.ContainsFunc(members, func(m lifecycle.Member) bool { return lease.Matches(&m) }) {
			since = append(since, lease.Since.Unix())
		}
	}
	return since
}
