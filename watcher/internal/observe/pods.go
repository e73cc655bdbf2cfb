package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

// IsGate says whether a scheduling gate is the watcher's.
func IsGate(gate corev1.PodSchedulingGate) bool { return gate.Name == contract.SchedulingGate }

func (r *Replica) describePods() {
	if r.Deployment != nil {
		r.Facts.ScaledUp = r.Deployment.Spec.Replicas == nil || *r.Deployment.Spec.Replicas > 0
		for _, c := range r.Deployment.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				r.Facts.PodProblem = lifecycle.Fault(contract.ReasonPodCannotStart,
					"the exporter pod cannot be created: %s; check the namespace's quota and pod security",
					Brief(c.Message))
			}
		}
	}
	for _, pod := range r.Pods {
		described := describePod(pod)
		described.Outdated = described.Admitted && r.Published != nil &&
			pod.Annotations[contract.AnnotationConfigRevision] != r.Revision()
		ties := strings.Fields(pod.Annotations[contract.AnnotationTies])
		if described.Outdated && r.Config.Secret != nil && len(ties) > 0 {
			current := r.Config.Ties(r.Target.DriversKubeconfig)
			described.Usable = !slices.ContainsFunc(ties, func(tie string) bool {
				return !slices.Contains(current, tie)
			})
		}
		r.Facts.Pods = append(r.Facts.Pods, described)
	}
}

func describePod(pod *corev1.Pod) lifecycle.Pod {
	p := lifecycle.Pod{Name: pod.Name, UID: pod.UID, Admitted: !slices.ContainsFunc(pod.Spec.SchedulingGates, IsGate)}
	p.Evicted = pod.DeletionTimestamp != nil
	var exporter corev1.ContainerStatus
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == contract.ExporterContainer {
			exporter = container
		}
	}
	// The node controller takes a silent node's pods out of service, and leaves their containers as they were.
	p.NodeLost = slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionFalse && exporter.Ready ||
			c.Reason == "DeletionByTaintManager"
	})
	// After a restart the wrapper only parks.
	end := cmp.Or(exporter.LastTerminationState.Terminated, exporter.State.Terminated)
	switch {
	case end != nil:
		p.Exited, p.End = true, describeEnd(end)
	case exporter.RestartCount > 0, pod.Status.Phase == corev1.PodFailed, pod.Status.Phase == corev1.PodSucceeded:
		p.Exited = true
	case exporter.State.Running != nil:
		p.Started = true
	default:
		if cause := podProblem(pod, exporter.State.Waiting); cause != "" {
			p.Problem = lifecycle.Fault(contract.ReasonPodCannotStart, "%s", cause)
		}
	}
	return p
}

// lastLines is how much of an exporter's log is kept.
const lastLines = 5

// describeEnd has the log that the kubelet has copied into the pod's status.
func describeEnd(end *corev1.ContainerStateTerminated) string {
	said := fmt.Sprintf("exit status %d", end.ExitCode)
	if end.Reason == "OOMKilled" {
		said += ", out of memory"
	}
	lines := LastLines(end.Message, lastLines)
	if len(lines) == 0 {
		return said
	}
	return said + "; its last lines: " + strings.Join(lines, " | ")
}

func podProblem(pod *corev1.Pod, waiting *corev1.ContainerStateWaiting) string {
	for _, c := range pod.Status.Conditions {
		if c.Reason == corev1.PodReasonUnschedulable {
			return fmt.Sprintf("pod %s cannot be scheduled: %s; check the class's scheduling and the cluster's capacity",
				pod.Name, Brief(c.Message))
		}
	}
	if waiting == nil {
		return ""
	}
	switch waiting.Reason {
	case "", "ContainerCreating", "PodInitializing":
		return ""
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
		// One text for all, since the kubelet goes round them.
		return fmt.Sprintf(
			"pod %s cannot pull the exporter image; check images.exporter, or read `kubectl describe pod %[1]s`",
			pod.Name)
	}
	return fmt.Sprintf("pod %s cannot start: %s; read `kubectl describe pod %[1]s`",
		pod.Name, Brief(cmp.Or(waiting.Message, waiting.Reason)))
}
