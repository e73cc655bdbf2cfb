package control

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// brief is how long a replica may be Resetting or Preparing before each step of that is
// reported. Every write to an Exporter has Argo CD compare its Application again.
const brief = 2 * time.Second

func (c *Controller) count(ctx context.Context, action, object string) {
	actions.WithLabelValues(action).Inc()
	log.FromContext(ctx).Info("Acted", "action", action, "object", object)
}

// report writes the replica's state on its Exporter, if it has changed. If that is not
// worth a write yet, it returns when it will be.
func (p *pass) report(ctx context.Context) (wait time.Duration, err error) {
	plan, warnings := p.plan, p.seen.Warnings
	// After a write to the Exporter, this one would conflict.
	wroteExporter := slices.Contains([]lifecycle.Action{
		lifecycle.Hold, lifecycle.CloseQueue, lifecycle.Release, lifecycle.WriteExits, lifecycle.DropResetRequest,
	}, plan.Step.Action) && plan.Reason != lifecycle.ReasonWatcherRefused
	if p.seen.Exporter == nil || p.seen.Syncing || wroteExporter {
		return 0, nil
	}
	if p.queueRefusal != nil {
		warnings = append(warnings, p.queueRefusal.Error())
	}
	causes := slices.DeleteFunc(append([]string{plan.Cause}, warnings...), func(s string) bool { return s == "" })
	plan.Cause = strings.Join(causes, ". Also, ")
	old := p.seen.Facts.Reported
	status := old.Next(plan, time.Now())
	if status.Alarm = p.seen.Alarm(); status == old {
		return 0, nil
	}
	// The step's own event brings a pass with more to say.
	if plan.Step.Action != "" && status.State == old.State && status.Cause == "" {
		return 0, nil
	}
	// A boot is timed from its reports.
	timed := old.Reason == lifecycle.ReasonBooting || status.Reason == lifecycle.ReasonBooting
	if wait := brief - time.Since(old.Since); wait > 0 && routine(old, status) &&
		len(warnings) == 0 && !timed && status.Alarm == old.Alarm {
		return wait, nil
	}
	return 0, p.writeStatus(ctx, old, status, len(warnings) > 0)
}

// routine says that a replica has only come to the next step of its reset or its start.
func routine(old, status lifecycle.Status) bool {
	return status.State == old.State &&
		(status.State == contract.StateResetting || status.State == contract.StatePreparing)
}

// writeStatus also puts the change in the log, the metrics and, unless it is routine, an Event.
func (p *pass) writeStatus(ctx context.Context, old, status lifecycle.Status, warned bool) error {
	if err := p.editExporter(ctx, func(e *jumpstarter.Exporter) {
		if stored.SetStatus(e, status); status.State == contract.StateAvailable && old.State != status.State {
			e.Labels[stored.LabelAvailable] = strconv.FormatInt(status.Since.UnixMilli(), 10)
		}
	}); err != nil {
		return explain(err, "write the state of Exporter "+p.seen.Exporter.Name)
	}
	log.FromContext(ctx).Info("Changed state", "state", status.State, "reason", status.Reason, "cause", status.Cause)
	if p.seen.Spec != nil {
		measureChange(p.seen.Spec.Set, old, status)
	}
	if status.Alarm != old.Alarm && status.Alarm != "" {
		p.event(ctx, corev1.EventTypeWarning, "Alarm", status.Alarm)
	}

	kind := corev1.EventTypeNormal
	if status.State == contract.StateFailed || warned {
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
	err := p.Management.Client().Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: exporter.Namespace, GenerateName: exporter.Name + "-"},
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
