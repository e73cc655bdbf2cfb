package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	exporterLabel = "gitops.jumpstarter.dev/exporter"
	longestLease  = 7 * 24 * 3600
)

func replicaOf(pod *corev1.Pod) string { return pod.Labels[exporterLabel] }

// deployments has the strategy Recreate. A pod's hostname stands for its image.
func (w *world) deployments() {
	for deployment := range each[*appsv1.Deployment](w.management) {
		wanted, template := *deployment.Spec.Replicas > 0, deployment.Spec.Template
		for pod := range each[*corev1.Pod](w.management) {
			if replicaOf(pod) == deployment.Name &&
				(pod.Spec.Hostname != template.Spec.Hostname || pod.DeletionTimestamp == nil) {
				wanted = false
			}
		}
		if wanted {
			w.management.create(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Name: fmt.Sprint(deployment.Name, "-", w.writes), Labels: template.Labels,
				},
				Spec: template.Spec,
			})
		}
	}
	for pod := range each[*corev1.Pod](w.management) {
		deployment := get[*appsv1.Deployment](w.management, replicaOf(pod))
		if deployment == nil || *deployment.Spec.Replicas == 0 ||
			pod.Spec.Hostname != deployment.Spec.Template.Spec.Hostname {
			w.deletePod(pod, nil, "")
		}
	}
}

// deletePod keeps the deadline of the first delete, as a kubelet does.
func (w *world) deletePod(pod *corev1.Pod, grace *int64, by string) {
	seconds := ptr.Deref(grace, longestLease)
	if seconds < longestLease {
		w.judgeKill(pod, by)
	}
	switch {
	case seconds == 0 || len(pod.Spec.SchedulingGates) > 0:
		w.management.remove(pod)
	case pod.DeletionTimestamp == nil:
		w.evictedByWatcher[pod.Name] = by != ""
		edit(w.management, pod, func(pod *corev1.Pod) {
			pod.DeletionTimestamp = &metav1.Time{Time: time.Now().Add(time.Duration(seconds) * time.Second)}
			pod.DeletionGracePeriodSeconds = &seconds
		})
	}
}

func (w *world) exporterIn(pod *corev1.Pod) *exporter {
	if i := slices.IndexFunc(w.exporters, func(e *exporter) bool { return e.pod == pod.Name }); i >= 0 {
		return w.exporters[i]
	}
	return nil
}

func (w *world) kubelet() {
	for pod := range each[*corev1.Pod](w.management) {
		switch e, deleted := w.exporterIn(pod), pod.DeletionTimestamp != nil; {
		case len(pod.Spec.SchedulingGates) > 0:
		case e != nil && e.nodeLost:
			w.reportLostNode(pod, e)
		case deleted && (e == nil || e.ended):
			w.management.remove(pod)
		case e == nil:
			w.startExporter(pod)
		case e.ended && pod.Status.ContainerStatuses[0].RestartCount == 0:
			edit(w.management, pod, func(pod *corev1.Pod) {
				status := &pod.Status.ContainerStatuses[0]
				status.RestartCount, status.Ready = 1, false
				status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{FinishedAt: now()}
			})
		case deleted && !time.Now().Before(pod.DeletionTimestamp.Time):
			w.crash(e)
		case deleted:
			e.hungUp = true
		}
	}
	w.exporters = slices.DeleteFunc(w.exporters, func(e *exporter) bool {
		gone := get[*corev1.Pod](w.management, e.pod) == nil
		if gone {
			w.crash(e)
		}
		return gone
	})
}

func (w *world) startExporter(pod *corev1.Pod) {
	config := get[*corev1.Secret](w.management, "exporter-config-"+replicaOf(pod))
	if config == nil {
		return
	}
	text := string(config.Data["config.yaml"])
	e := &exporter{
		pod: pod.Name, replica: replicaOf(pod), started: time.Now(),
		port:            either(strings.Contains(text, "ssh:"), "ssh", "web"),
		exitsAfterLease: strings.Contains(text, "exitOnLeaseEnd: true"),
		hasHook:         strings.Contains(text, "afterLease"), driver: strings.Count(text, "revision: 1"),
	}
	w.judgeStart(e)
	w.exporters = append(w.exporters, e)
	edit(w.management, pod, func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: "exporter", Ready: true,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now()}},
		}}
	})
}

// reportLostNode is all that Kubernetes does for a while: the container's status stays as it was.
func (w *world) reportLostNode(pod *corev1.Pod, e *exporter) {
	if len(pod.Status.Conditions) == 0 && time.Since(e.endedAt) >= 40*time.Second {
		edit(w.management, pod, func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		})
	}
}
