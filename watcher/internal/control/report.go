package control

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

var (
	replicaState = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "jumpset_replica_state", Help: "1 for the state that each replica is in.",
	}, []string{"set", "replica", "state"})
	waitingLeases = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "jumpset_waiting_leases", Help: "Leases in the namespace that wait for an exporter.",
	})
	targetUp = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "jumpset_target_up", Help: "1 if the watcher can read a target, else 0.",
	}, []string{"secret", "target_namespace"})
	actions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "jumpset_actions_total", Help: "What the watcher has done to replicas.",
	}, []string{"action"})
)

func (c *Controller) count(ctx context.Context, action, object string) {
	actions.WithLabelValues(action).Inc()
	log.FromContext(ctx).Info("Acted", "action", action, "object", object)
}

// maxNote is the most that an Event may say.
const maxNote = 1000

// report writes the replica's state on its Exporter, and as an Event, if it has changed.
func (p *pass) report(ctx context.Context) error {
	exporter := p.seen.Exporter
	if exporter == nil || p.seen.Syncing {
		return nil
	}
	old := stored.StatusOf(exporter)
	causes := slices.DeleteFunc(append([]string{p.plan.Cause}, p.seen.Warnings...), func(s string) bool { return s == "" })
	status := stored.Status{State: p.plan.State, Cause: strings.Join(causes, ". Also, "), Since: old.Since}
	if status == old {
		return nil
	}
	if status.State != old.State {
		status.Since = time.Now()
	}
	if err := patch(ctx, p.Management, exporter, func(e *jumpstarter.Exporter) { stored.SetStatus(e, status) }); err != nil {
		return explain(err, "write the state of Exporter "+exporter.Name)
	}
	log.FromContext(ctx).Info("Changed state", "state", status.State, "cause", status.Cause)

	kind, note := corev1.EventTypeNormal, strings.TrimSuffix(string(status.State)+": "+status.Cause, ": ")
	if status.State == contract.StateFailed || len(p.seen.Warnings) > 0 {
		kind = corev1.EventTypeWarning
	}
	p.events.Eventf(exporter, nil, kind, string(status.State), "Reconcile", "%s", strings.ToValidUTF8(note[:min(len(note), maxNote)], ""))
	return nil
}
