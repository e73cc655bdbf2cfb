package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	p.event(ctx, kind, string(status.State), note)
	return nil
}

// event writes an Event on the Exporter. client-go's recorders would drop some
// of a large pool's, or keep them all in memory.
func (p *pass) event(ctx context.Context, kind, reason, message string) {
	exporter, now := p.seen.Exporter, metav1.Now()
	err := p.Management.Client.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: exporter.Namespace, GenerateName: exporter.Name + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: jumpstarter.GroupVersion.String(), Kind: "Exporter", Namespace: exporter.Namespace, Name: exporter.Name, UID: exporter.UID,
		},
		Type: kind, Reason: reason, Message: message, Source: corev1.EventSource{Component: Name},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		log.FromContext(ctx).Error(err, "Cannot write an Event", "reason", reason)
	}
}
