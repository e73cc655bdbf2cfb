package fake

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
)

// NewClaim returns a PVC that an API server takes.
func NewClaim(meta metav1.ObjectMeta) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(1<<30, resource.BinarySI)},
		},
	}}
}

// CDI fills each DataVolume. A URL with "typo" in it is a 404, which never
// reaches Failed. No storage class exists, so a disk that names one gets no volume.
func (s *Site) CDI() {
	for volume := range Each[*cdiv1.DataVolume](s.Target) {
		if volume.DeletionTimestamp != nil || volume.Status.Phase == cdiv1.Succeeded {
			continue
		}
		switch claim := Get[*corev1.PersistentVolumeClaim](s.Target, volume.Name); {
		case claim == nil:
			claim = NewClaim(metav1.ObjectMeta{Name: volume.Name, Labels: volume.Labels,
				OwnerReferences: OwnedBy(volume)})
			if volume.Spec.Storage != nil {
				claim.Spec.StorageClassName = volume.Spec.Storage.StorageClassName
			}
			s.Target.Create(claim)
			s.setPhase(volume, cdiv1.CloneScheduled)
		case claim.DeletionTimestamp != nil:
		case !metav1.IsControlledBy(claim, volume):
			Edit(s.Target, claim, func(c *corev1.PersistentVolumeClaim) { c.OwnerReferences = OwnedBy(volume) })
			s.setPhase(volume, cdiv1.Succeeded)
			s.Observer.Tell(Event{Kind: ClaimIsAdopted, Replica: volume.Labels[contract.LabelReplica]})
		default:
			s.fill(volume, claim)
		}
	}
}

func (s *Site) fill(volume *cdiv1.DataVolume, claim *corev1.PersistentVolumeClaim) {
	switch source := volume.Spec.Source; {
	case claim.Spec.StorageClassName != nil, s.Provisioning && source.PVC == nil:
		s.setNotRunning(volume, cdiv1.ImportScheduled, "Unschedulable", "Importer pod cannot be scheduled")
	case source.HTTP != nil && strings.Contains(source.HTTP.URL, "typo"):
		s.setNotRunning(volume, cdiv1.ImportInProgress, "Error", "expected status code 200, got 404")
	case source.PVC == nil:
		s.setPhase(volume, cdiv1.Succeeded)
	default:
		s.clone(Get[*cdiv1.DataVolume](s.Target, source.PVC.Name), volume, claim)
	}
}

func (s *Site) clone(from, volume *cdiv1.DataVolume, claim *corev1.PersistentVolumeClaim) {
	size := func(v *cdiv1.DataVolume) int64 { return v.Spec.Storage.Resources.Requests.Storage().Value() }
	switch {
	case from == nil || from.Status.Phase != cdiv1.Succeeded:
	case size(from) > size(volume):
		s.Target.Create(&corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: string(claim.UID)},
			InvolvedObject: corev1.ObjectReference{
				Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
			},
			Type: corev1.EventTypeWarning, Reason: "ErrIncompatiblePVC",
			Message: "target resources requests storage size is smaller than the source",
		})
	default:
		s.setPhase(volume, cdiv1.Succeeded)
	}
}

func (s *Site) setPhase(volume *cdiv1.DataVolume, phase cdiv1.DataVolumePhase) {
	Edit(s.Target, volume, func(v *cdiv1.DataVolume) { v.Status.Phase, v.Status.Conditions = phase, nil })
}

func (s *Site) setNotRunning(volume *cdiv1.DataVolume, phase cdiv1.DataVolumePhase, reason, message string) {
	if len(volume.Status.Conditions) == 0 {
		Edit(s.Target, volume, func(v *cdiv1.DataVolume) {
			v.Status.Phase, v.Status.Conditions = phase, []cdiv1.DataVolumeCondition{{
				Type: cdiv1.DataVolumeRunning, Status: corev1.ConditionFalse, Reason: reason, Message: message,
				LastTransitionTime: s.now(), LastHeartbeatTime: s.now(),
			}}
		})
	}
}
