//go:build e2e

package watcher_test

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

const tokenPrefix = "exporter-token-"

// world is what the stand-ins know that no API server does.
type world struct {
	exporters map[types.UID]*exporter
	// crashing makes every exporter exit as it starts.
	crashing bool
	// mute makes every new exporter run without registering.
	mute bool
	// endpoint is where Jumpstarter's controller answers, unless it is down.
	endpoint string
	// ca is that of its certificate.
	ca   []byte
	down atomic.Bool
	// refusesUntil is when a controller that has just started takes its first token.
	refusesUntil time.Time
	// provisioning keeps every import waiting for its volume.
	provisioning bool
}

// exporter is the `jmp run` of one pod.
type exporter struct {
	replica string
	// config is read once, at the start.
	config  config
	serving string
	served  bool
	exited  bool
	// registered says that it has told Jumpstarter its devices, which it does once.
	registered bool
	// vanished is when it ended without a word to Jumpstarter.
	vanished time.Time
	// nodeLost says that its kubelet has gone with it.
	nodeLost bool
	// idle says that it reports no lease, though it still waits for the end of its last.
	idle bool
	// deadline is that of its pod's first delete. A kubelet heeds no later one.
	deadline time.Time
	// endsItself is false in the pod of an earlier release, where one that has had a lease waits for another.
	endsItself bool
}

func (l *lab) serveJumpstarter() {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if l.world.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	l.t.Cleanup(server.Close)
	l.world.endpoint = server.Listener.Addr().String()
	l.world.ca = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func (l *lab) issueTokens(ctx context.Context) {
	for _, e := range cluster.List[jumpstarter.ExporterList](l.management).Items {
		if e.Status.Credential != nil {
			continue
		}
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name + "-exporter"},
			StringData: map[string]string{"token": tokenPrefix + string(e.UID)},
		}
		_ = controllerutil.SetControllerReference(&e, secret, l.management.Scheme())
		if l.management.Create(ctx, secret) == nil {
			_ = cluster.EditStatus(l.management, &e, func(e *jumpstarter.Exporter) {
				e.Status.Credential = &corev1.LocalObjectReference{Name: secret.Name}
				e.Status.Endpoint = l.world.endpoint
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

// reportOnline leaves an exporter that has vanished online for a minute, and registered for good.
func (l *lab) reportOnline(context.Context) {
	if l.world.down.Load() {
		return
	}
	for _, e := range cluster.List[jumpstarter.ExporterList](l.management).Items {
		_ = cluster.EditStatus(l.management, &e, func(e *jumpstarter.Exporter) {
			var online bool
			for _, process := range l.world.exporters {
				if process.replica == e.Name {
					online = process.report(&e.Status, l.world.mute) || online
				}
			}
			meta.SetStatusCondition(&e.Status.Conditions, condition("Online", online))
			meta.SetStatusCondition(&e.Status.Conditions, condition("Registered", len(e.Status.Devices) > 0))
		})
	}
}

func (e *exporter) report(status *jumpstarter.ExporterStatus, mute bool) (online bool) {
	switch {
	case !e.vanished.IsZero():
		return e.registered && time.Since(e.vanished) < time.Minute
	case e.exited && e.registered:
		e.registered, status.Devices, status.ExporterStatus = false, nil, "Offline"
	case !e.exited && !e.registered && !mute:
		e.registered, status.Devices = true, []jumpstarter.Device{{UUID: "power"}}
	}
	if e.registered {
		if status.ExporterStatus = "Available"; e.serving != "" && !e.idle {
			status.ExporterStatus = "LeaseReady"
		}
	}
	return e.registered
}

func (w *world) running(replica string) *exporter {
	for _, e := range w.exporters {
		if e.replica == replica && !e.exited {
			return e
		}
	}
	return nil
}

// assignLeases runs before the kubelet's part, so a lease that waits is given to an
// exporter that is about to exit from its last one, unless its queue is closed.
func (l *lab) assignLeases(context.Context) {
	leases := cluster.List[jumpstarter.LeaseList](l.management).Items
	exporters := cluster.List[jumpstarter.ExporterList](l.management).Items
	for i := range leases {
		lease := &leases[i]
		if lease.Status.Ended || lease.Active() || l.world.down.Load() {
			continue
		}
		free := slices.IndexFunc(exporters, func(e jumpstarter.Exporter) bool {
			return meta.IsStatusConditionTrue(e.Status.Conditions, "Online") &&
				meta.IsStatusConditionTrue(e.Status.Conditions, "Registered") &&
				activeOn(leases, e.Name) == "" &&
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
			_ = cluster.Edit(l.management, lease, func(lease *jumpstarter.Lease) {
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
	leases := cluster.List[jumpstarter.LeaseList](l.management).Items
	for _, pod := range cluster.List[corev1.PodList](l.management, client.HasLabels{contract.LabelExporter}).Items {
		switch e := l.world.exporters[pod.UID]; {
		case len(pod.Spec.SchedulingGates) > 0, e != nil && e.nodeLost:
		case pod.Spec.NodeName == "":
			_ = l.management.SubResource("binding").Create(ctx, &pod,
				&corev1.Binding{Target: corev1.ObjectReference{Name: "node"}})
		case e != nil:
			l.runExporter(ctx, &pod, e, activeOn(leases, e.replica))
		case pod.DeletionTimestamp != nil:
			_ = l.management.Delete(ctx, &pod, client.GracePeriodSeconds(0))
		case strings.HasSuffix(pod.Spec.Containers[0].Image, "typo"):
			_ = cluster.EditStatus(l.management, &pod, func(pod *corev1.Pod) {
				pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
					Name:  contract.ExporterContainer,
					State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}},
				}}
			})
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
	e := &exporter{replica: replica, config: l.config(l.t, replica)}
	e.endsItself = strings.Contains(pod.Spec.Containers[0].Command[2], contract.DriversKey)
	lacksDrivers := strings.HasPrefix(e.config.Export["power"].Type, "jumpset_drivers.") &&
		(!e.endsItself || l.configSecret(replica).Data[contract.DriversKey] == nil)
	e.exited, l.world.exporters[pod.UID] = l.world.crashing || lacksDrivers, e
	_ = cluster.EditStatus(l.management, pod, func(pod *corev1.Pod) {
		pod.Status.Phase = corev1.PodRunning
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: contract.ExporterContainer, Ready: true,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}},
		}}
	})
}

func (l *lab) runExporter(ctx context.Context, pod *corev1.Pod, e *exporter, lease string) {
	deleted := pod.DeletionTimestamp != nil
	if deleted && e.deadline.IsZero() {
		e.deadline = pod.DeletionTimestamp.Time
	}
	killed := deleted && time.Now().After(e.deadline)
	switch {
	case e.exited && deleted:
		_ = l.management.Delete(ctx, pod, client.GracePeriodSeconds(0))
	case e.exited && pod.Status.ContainerStatuses[0].RestartCount == 0:
		_ = cluster.EditStatus(l.management, pod, func(pod *corev1.Pod) {
			pod.Status.ContainerStatuses[0].RestartCount = 1
			pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
				FinishedAt: metav1.Now(), ExitCode: 1, Message: "starting\nits last words\n",
			}
		})
	case e.exited:
	case killed:
		assert.False(l.t, e.serving != "" && e.serving == lease,
			"%s was killed while it served lease %s", pod.Name, lease)
		e.exited, e.vanished = true, time.Now()
	case l.world.down.Load(), time.Now().Before(l.world.refusesUntil):
		e.exited, e.vanished = true, time.Now()
	case !e.registered && !deleted:
	case e.serving == "" && deleted && (e.endsItself || !e.served):
		e.exited = true
	case e.serving == "":
		e.serving = lease
	case lease != "" && lease != e.serving:
		// When another lease follows with no gap, it neither exits nor serves that.
		e.idle = true
	case lease == "":
		e.serving, e.served, e.idle, e.exited = "", true, false, e.config.ExitOnLeaseEnd || deleted
	}
}
