package jumpstarter

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LabelLeaseEnded is put on a Lease shortly after it has ended.
const LabelLeaseEnded = "jumpstarter.dev/lease-ended"

// Lease is a client's claim on an exporter.
// +kubebuilder:object:root=true
type Lease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   LeaseSpec   `json:"spec"`
	Status LeaseStatus `json:"status,omitzero"`
}

// LeaseSpec is the part of a Lease's spec that jumpset reads.
type LeaseSpec struct {
	ClientRef     corev1.LocalObjectReference `json:"clientRef"`
	Selector      metav1.LabelSelector        `json:"selector"`
	ExporterRef   corev1.LocalObjectReference `json:"exporterRef,omitzero"`
	AllowDisabled bool                        `json:"allowDisabled,omitempty"`
	BeginTime     metav1.Time                 `json:"beginTime,omitzero"`
}

// LeaseStatus is the part of a Lease's status that jumpset reads.
type LeaseStatus struct {
	ExporterRef corev1.LocalObjectReference `json:"exporterRef,omitzero"`
	BeginTime   metav1.Time                 `json:"beginTime,omitzero"`
	Ended       bool                        `json:"ended"`
	Conditions  []metav1.Condition          `json:"conditions,omitempty"`
}

// Requested is when the lease was made or, if that is later, was booked to begin.
func (l *Lease) Requested() time.Time {
	if l.Spec.BeginTime.After(l.CreationTimestamp.Time) {
		return l.Spec.BeginTime.Time
	}
	return l.CreationTimestamp.Time
}

// Active says that the lease has an exporter and has not ended.
func (l *Lease) Active() bool { return !l.Status.Ended && l.Status.ExporterRef.Name != "" }

// Waiting says that the lease has no exporter yet, and is not booked for later.
func (l *Lease) Waiting() bool { return l.unassigned() && !l.Booked() }

// Booked says that Jumpstarter waits for the lease's time before it looks for an exporter.
// It marks the lease Pending once it has looked.
func (l *Lease) Booked() bool {
	return l.unassigned() && !l.Spec.BeginTime.IsZero() && !meta.IsStatusConditionTrue(l.Status.Conditions, "Pending")
}

func (l *Lease) unassigned() bool { return !l.Status.Ended && l.Status.ExporterRef.Name == "" }
