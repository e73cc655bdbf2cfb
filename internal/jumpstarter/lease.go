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

// Waiting says that Jumpstarter has found no exporter for the lease yet. Its
// Pending condition alone does not: that is never cleared.
func (l *Lease) Waiting() bool {
	return !l.Status.Ended && l.Status.ExporterRef.Name == "" &&
		meta.IsStatusConditionTrue(l.Status.Conditions, "Pending")
}

// Booked says that Jumpstarter waits for the lease's time before it looks for an exporter.
func (l *Lease) Booked() bool {
	unassigned := !l.Status.Ended && l.Status.ExporterRef.Name == ""
	return unassigned && !l.Spec.BeginTime.IsZero() && !l.Waiting()
}
