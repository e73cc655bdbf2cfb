package simulation_test

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// This file is Kubernetes' own controllers, which the e2e tests run for real.

type (
	virtualMachine = kubevirtv1.VirtualMachine
	instance       = kubevirtv1.VirtualMachineInstance
	claim          = corev1.PersistentVolumeClaim
)

const longestLease = 7 * 24 * 3600

func replicaOf(pod *corev1.Pod) string { return pod.Labels[contract.LabelExporter] }

func rootOf(replica string) string { return replica + "-root" }

func isCurrent(pod *corev1.Pod, deployment *appsv1.Deployment) bool {
	return pod.Spec.Containers[0].Image == deployment.Spec.Template.Spec.Containers[0].Image
}

// deployments has the strategy Recreate.
func (w *world) deployments() {
	for deployment := range each[*appsv1.Deployment](w.management) {
		wanted, template := *deployment.Spec.Replicas > 0, deployment.Spec.Template
		for pod := range each[*corev1.Pod](w.management) {
			if wanted && replicaOf(pod) == deployment.Name &&
				(!isCurrent(pod, deployment) || pod.DeletionTimestamp == nil) {
				wanted = false
			}
		}
		if wanted {
			w.management.Create(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(deployment.Name, "-", w.writes),
					Labels: template.Labels},
				Spec: template.Spec,
			})
		}
	}
	for pod := range each[*corev1.Pod](w.management) {
		deployment := get[*appsv1.Deployment](w.management, replicaOf(pod))
		if deployment == nil || *deployment.Spec.Replicas == 0 || !isCurrent(pod, deployment) {
			w.deletePod(pod, nil)
		}
	}
}

func (w *world) deletePod(pod *corev1.Pod, grace *int64) {
	seconds := ptr.Deref(grace, longestLease)
	if e := w.ExporterIn(pod.Name); seconds == 0 && e != nil {
		w.check(e.Ended, "the watcher forgets pod %s, whose exporter runs", pod.Name)
	}
	switch {
	case seconds == 0 || len(pod.Spec.SchedulingGates) > 0:
		w.management.remove(pod)
	case pod.DeletionTimestamp == nil:
		edit(w.management, pod, func(pod *corev1.Pod) {
			pod.DeletionTimestamp = &metav1.Time{Time: w.now().Add(time.Duration(seconds) * time.Second)}
			pod.DeletionGracePeriodSeconds = &seconds
		})
	}
}

// collect is the garbage collector, and the protection of a PVC that is in use.
func (w *world) collect() {
	collectOrphans[*jumpstarter.Lease, *jumpstarter.Exporter](w.management)
	collectOrphans[*corev1.Secret, *jumpstarter.Exporter](w.management)
	collectOrphans[*instance, *virtualMachine](w.target)
	collectOrphans[*policyv1.PodDisruptionBudget, *virtualMachine](w.target)
	collectOrphans[*cdiv1.DataVolume, *virtualMachine](w.target)
	for pvc := range each[*claim](w.target) {
		replica, _ := strings.CutSuffix(pvc.Name, "-root")
		switch volume := get[*cdiv1.DataVolume](w.target, pvc.Name); {
		case pvc.DeletionTimestamp != nil:
			if get[*instance](w.target, replica) == nil && replica != w.stuck {
				w.target.remove(pvc)
			}
		case orphaned[*cdiv1.DataVolume](w.target, pvc), volume != nil && volume.DeletionTimestamp != nil:
			w.target.markDeleted(pvc)
		}
	}
	for volume := range each[*cdiv1.DataVolume](w.target) {
		if volume.DeletionTimestamp != nil && get[*claim](w.target, volume.Name) == nil {
			w.target.remove(volume)
		}
	}
}

func collectOrphans[T, Owner client.Object](s *store) {
	for object := range each[T](s) {
		if orphaned[Owner](s, object) {
			s.Delete(object)
		}
	}
}
