package fake

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// ExporterIn returns a pod's exporter, or nil if it has not started.
func (s *Site) ExporterIn(pod string) *Exporter {
	if i := slices.IndexFunc(s.Exporters, func(e *Exporter) bool { return e.Pod == pod }); i >= 0 {
		return s.Exporters[i]
	}
	return nil
}

// Kubelet runs the exporter pods that have a node and no gate. An image whose name ends in "typo" cannot be pulled.
func (s *Site) Kubelet() {
	var pods []string
	for pod := range Each[*corev1.Pod](s.Management) {
		pods = append(pods, pod.Name)
		switch e, deleted := s.ExporterIn(pod.Name), pod.DeletionTimestamp != nil; {
		case pod.Labels[contract.LabelExporter] == "", pod.Spec.NodeName == "", len(pod.Spec.SchedulingGates) > 0:
		case e != nil && !e.nodeLost.IsZero():
			s.reportLostNode(pod, e)
		case deleted && (e == nil || e.Ended):
			s.Management.Delete(pod)
		case e == nil && strings.HasSuffix(pod.Spec.Containers[0].Image, "typo"):
			s.setContainer(pod, corev1.ContainerStatus{
				State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}},
			})
		case e == nil:
			s.startExporter(pod)
		case e.Ended && pod.Status.ContainerStatuses[0].RestartCount == 0:
			s.setContainer(pod, corev1.ContainerStatus{RestartCount: 1, LastTerminationState: corev1.ContainerState{
				Terminated: &corev1.ContainerStateTerminated{
					FinishedAt: s.now(), ExitCode: 1, Message: "starting\nits last words\n",
				},
			}})
		case deleted:
			s.stopExporter(pod, e)
		}
	}
	s.Exporters = slices.DeleteFunc(s.Exporters, func(e *Exporter) bool {
		gone := !slices.Contains(pods, e.Pod)
		if gone {
			s.Crash(e)
		}
		return gone
	})
}

func (s *Site) setContainer(pod *corev1.Pod, status corev1.ContainerStatus) {
	status.Name = contract.ExporterContainer
	Edit(s.Management, pod, func(pod *corev1.Pod) {
		if pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}; status.Ready {
			pod.Status.Phase = corev1.PodRunning
		}
	})
}

func (s *Site) startExporter(pod *corev1.Pod) {
	replica := pod.Labels[contract.LabelExporter]
	config := Get[*corev1.Secret](s.Management, contract.ConfigSecretName(replica))
	if config == nil {
		return
	}
	text := string(config.Data[contract.ConfigKey])
	e := &Exporter{
		Pod: pod.Name, Replica: replica, Config: text, Stock: !strings.Contains(text, contract.LeaseDriver),
		once: strings.Contains(text, "exitOnLeaseEnd: true"), hasHook: strings.Contains(text, "afterLease"),
		started: time.Now(),
	}
	s.Observer.Tell(Event{Kind: ExporterStarts, Replica: replica, Exporter: e})
	findsDrivers := config.Data[contract.DriversKey] != nil &&
		strings.Contains(pod.Spec.Containers[0].Command[2], contract.DriversKey)
	e.Ended = s.Crashing || !e.Stock && !findsDrivers
	s.Exporters = append(s.Exporters, e)
	s.setContainer(pod, corev1.ContainerStatus{
		Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: s.now()}},
	})
}

func (s *Site) stopExporter(pod *corev1.Pod, e *Exporter) {
	if e.toldToStop.IsZero() {
		e.toldToStop = time.Now()
		e.deadline = e.toldToStop.Add(time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
	}
	if !time.Now().Before(e.deadline) {
		s.Observer.Tell(Event{Kind: ExporterIsKilled, Replica: e.Replica, Exporter: e, Lease: e.Lease})
		s.Crash(e)
	}
}

// reportLostNode is all that Kubernetes does for minutes: the container's status stays as it was.
func (s *Site) reportLostNode(pod *corev1.Pod, e *Exporter) {
	isReadiness := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady }
	if !slices.ContainsFunc(pod.Status.Conditions, isReadiness) && time.Since(e.nodeLost) >= s.Pace.NodeTimeout {
		Edit(s.Management, pod, func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		})
	}
}
