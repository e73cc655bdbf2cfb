package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/migrate"
)

// brief is how long a replica may be Resetting or Preparing before each step of that is
// reported. Every write to an Exporter has Argo CD compare its Application again.
const brief = 2 * time.Second

func (p *pass) count(ctx context.Context, action, object string) {
	actions.WithLabelValues(action).Inc()
	log.FromContext(ctx).Info("Acted", "action", action, "object", object,
		"intent", p.plan.Intent, "vm", p.plan.VM, "pod", p.plan.Pod)
}

// report writes the replica's status on its Exporter, if it has changed. If that is not
// worth a write yet, it returns when it will be.
func (p *pass) report(ctx context.Context, failure error) (wait time.Duration, err error) {
	status, step := &p.plan.Status, p.plan.Step.Action
	if refused(failure) {
		status.State, status.Reason = contract.StateFailed, contract.ReasonWatcherRefused
		status.Cause, step = safe.Redact(failure.Error()), ""
	}
	// After a write to the Exporter, this one would conflict.
	wroteExporter := slices.Contains([]lifecycle.Action{
		lifecycle.Hold, lifecycle.CloseQueue, lifecycle.Release, lifecycle.DropResetRequest,
	}, step) && failure == nil
	if p.seen.Exporter == nil || wroteExporter {
		return 0, nil
	}
	old, next := contract.StatusOf(p.seen.Exporter), *status
	for _, warning := range p.seen.Warnings {
		next.Cause = strings.TrimPrefix(next.Cause+". Also, "+warning, ". Also, ")
	}
	next.Since = old.Since
	if next.State != old.State {
		next.Since = time.Now()
	}
	wait = brief - time.Since(old.Since)
	switch {
	case next == old:
		return 0, nil
	case routine(old, next) && 0 < wait && wait <= brief:
		return wait, nil
	}
	return 0, p.writeStatus(ctx, old, next)
}

// routine says that a replica has only come to the next step of its reset or its start.
func routine(old, status contract.Status) bool {
	passing := status.State == contract.StateResetting || status.State == contract.StatePreparing
	return passing && status.State == old.State && status.Alarm == old.Alarm
}

// writeStatus also puts the change in the log and, unless it is routine, an Event.
func (p *pass) writeStatus(ctx context.Context, old, status contract.Status) error {
	if err := p.editExporter(ctx, func(e *jumpstarter.Exporter) {
		migrate.Exporter(e)
		contract.SetStatus(e, status)
	}); err != nil {
		return explain(err, "write the state of Exporter "+p.seen.Exporter.Name)
	}
	log.FromContext(ctx).Info("Changed state", "state", status.State, "reason", status.Reason, "cause", status.Cause)
	if status.Alarm != old.Alarm && status.Alarm != "" {
		p.event(ctx, corev1.EventTypeWarning, "Alarm", status.Alarm)
	}

	kind := corev1.EventTypeNormal
	if status.State == contract.StateFailed || len(p.seen.Warnings) > 0 {
		kind = corev1.EventTypeWarning
	} else if routine(old, status) || status.State == old.State && status.Cause == "" {
		return nil
	}
	p.event(ctx, kind, string(status.State), strings.TrimSuffix(string(status.State)+": "+status.Cause, ": "))
	return nil
}

// event writes an Event on the Exporter. client-go's recorders would drop some
// of a large pool's, or keep them all in memory.
func (p *pass) event(ctx context.Context, kind, reason, message string) {
	exporter, now := p.seen.Exporter, metav1.Now()
	// Timestamps have whole seconds, and kubectl shows the Events of one second in the order of their names.
	name := fmt.Sprintf("%s.%x", exporter.Name, now.UnixNano())
	err := p.Management.Client().Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: exporter.Namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: jumpstarter.GroupVersion.String(), Kind: "Exporter",
			Namespace: exporter.Namespace, Name: exporter.Name, UID: exporter.UID,
		},
		Type: kind, Reason: reason, Message: message, Source: corev1.EventSource{Component: Name},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		log.FromContext(ctx).Error(err, "Cannot write an Event", "reason", reason)
	}
}
