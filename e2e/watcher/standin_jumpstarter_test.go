//go:build e2e

package watcher_test

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
)

const (
	endpoint    = "grpc.example.com:443"
	tokenPrefix = "exporter-token-"
)

// world is what the stand-ins know that no API server does.
type world struct {
	exporters map[types.UID]*exporter
	// crashing makes every exporter exit as it starts.
	crashing bool
}

// exporter is the `jmp run` of one pod.
type exporter struct {
	replica string
	// config is read once, at the start.
	config  config
	serving string
	exited  bool
}

func (l *lab) issueTokens(ctx context.Context) {
	for _, e := range list[jumpstarter.ExporterList](l.management).Items {
		if e.Status.Credential != nil {
			continue
		}
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name + "-exporter"},
			StringData: map[string]string{"token": tokenPrefix + string(e.UID)},
		}
		_ = controllerutil.SetControllerReference(&e, secret, l.management.Scheme())
		if l.management.Create(ctx, secret) == nil {
			_ = editStatus(l.management, &e, func(e *jumpstarter.Exporter) {
				e.Status.Credential, e.Status.Endpoint = &corev1.LocalObjectReference{Name: secret.Name}, endpoint
			})
		}
	}
}

func condition(kind string, holds bool) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: kind, Status: status, Reason: "StandIn"}
}

func (l *lab) reportOnline(context.Context) {
	for _, e := range list[jumpstarter.ExporterList](l.management).Items {
		online := l.world.running(e.Name) != nil
		_ = editStatus(l.management, &e, func(e *jumpstarter.Exporter) {
			meta.SetStatusCondition(&e.Status.Conditions, condition("Online", online))
			meta.SetStatusCondition(&e.Status.Conditions, condition("Registered", online))
		})
	}
}

func (w *world) running(replica string) *exporter {
	for _, e := range w.exporters {
		if e.replica == replica && !e.exited {
			return e
		}
	}
	return nil
}

// assignLeases runs before the kubelet's part, so a lease that waits is given to
// an exporter that is about to exit from its last one, as happens upstream.
func (l *lab) assignLeases(context.Context) {
	leases, exporters := list[jumpstarter.LeaseList](l.management).Items, list[jumpstarter.ExporterList](l.management).Items
	for i := range leases {
		lease := &leases[i]
		if lease.Status.Ended || lease.Active() {
			continue
		}
		free := slices.IndexFunc(exporters, func(e jumpstarter.Exporter) bool {
			return meta.IsStatusConditionTrue(e.Status.Conditions, "Online") && activeOn(leases, e.Name) == "" &&
				labels.SelectorFromSet(lease.Spec.Selector.MatchLabels).Matches(labels.Set(e.Labels)) &&
				(lease.Spec.ExporterRef.Name == "" || lease.Spec.ExporterRef.Name == e.Name)
		})
		if free < 0 && lease.Waiting() {
			continue
		}
		if free < 0 {
			meta.SetStatusCondition(&lease.Status.Conditions, condition("Pending", true))
		} else {
			lease.Status.ExporterRef.Name, lease.Status.BeginTime = exporters[free].Name, metav1.Now()
		}
		if l.management.Status().Update(context.Background(), lease) == nil && free >= 0 {
			_ = edit(l.management, lease, func(lease *jumpstarter.Lease) {
				_ = controllerutil.SetControllerReference(&exporters[free], lease, l.management.Scheme())
			})
		}
	}
}

func activeOn(leases []jumpstarter.Lease, replica string) string {
	for _, lease := range leases {
		if lease.Active() && lease.Status.ExporterRef.Name == replica {
			return lease.Name
		}
	}
	return ""
}

// kubelet schedules and runs the exporter pods that have no gate.
func (l *lab) kubelet(ctx context.Context) {
	leases := list[jumpstarter.LeaseList](l.management).Items
	for _, pod := range list[corev1.PodList](l.management, client.HasLabels{contract.LabelExporter}).Items {
		switch e := l.world.exporters[pod.UID]; {
		case len(pod.Spec.SchedulingGates) > 0:
		case pod.Spec.NodeName == "":
			_ = l.management.SubResource("binding").Create(ctx, &pod, &corev1.Binding{Target: corev1.ObjectReference{Name: "node"}})
		case e != nil:
			l.runExporter(ctx, &pod, e, activeOn(leases, e.replica))
		case pod.DeletionTimestamp != nil:
			_ = l.management.Delete(ctx, &pod, client.GracePeriodSeconds(0))
		default:
			l.startExporter(&pod)
		}
	}
}

func (l *lab) startExporter(pod *corev1.Pod) {
	replica := pod.Labels[contract.LabelExporter]
	assert.Nil(l.t, l.world.running(replica), "two exporters share the identity of %s", replica)
	if l.world.exporters == nil {
		l.world.exporters = map[types.UID]*exporter{}
	}
	l.world.exporters[pod.UID] = &exporter{replica: replica, config: l.config(l.t, replica), exited: l.world.crashing}
	_ = editStatus(l.management, pod, func(pod *corev1.Pod) {
		pod.Status.Phase = corev1.PodRunning
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: contract.ExporterContainer, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}},
		}}
	})
}

func (l *lab) runExporter(ctx context.Context, pod *corev1.Pod, e *exporter, lease string) {
	deleted := pod.DeletionTimestamp != nil
	killed := deleted && time.Now().After(pod.DeletionTimestamp.Time)
	switch {
	case e.exited && deleted:
		_ = l.management.Delete(ctx, pod, client.GracePeriodSeconds(0))
	case e.exited && pod.Status.ContainerStatuses[0].RestartCount == 0:
		_ = editStatus(l.management, pod, func(pod *corev1.Pod) {
			pod.Status.ContainerStatuses[0].RestartCount = 1
			pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{FinishedAt: metav1.Now()}
		})
	case e.exited:
	case killed:
		assert.False(l.t, e.serving != "" && e.serving == lease, "%s was killed while it served lease %s", pod.Name, lease)
		e.exited = true
	case e.serving == "" && deleted:
		e.exited = true
	case e.serving == "":
		e.serving = lease
	case lease == "":
		// Had another lease followed with no gap, it would neither exit nor serve it.
		e.serving, e.exited = "", e.config.ExitOnLeaseEnd || deleted
	}
}
