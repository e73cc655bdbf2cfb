package jumpstarter

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AddToScheme registers Exporter and Lease.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Exporter{}, &ExporterList{}, &Lease{}, &LeaseList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// ExporterList is a list of Exporters.
type ExporterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Exporter `json:"items"`
}

// LeaseList is a list of Leases.
type LeaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Lease `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (e *Exporter) DeepCopyObject() runtime.Object {
	out := *e
	e.DeepCopyInto(&out.ObjectMeta)
	out.Spec = ExporterSpec{Username: clone(e.Spec.Username), Enabled: clone(e.Spec.Enabled)}
	out.Status.Conditions = slices.Clone(e.Status.Conditions)
	out.Status.Devices = slices.Clone(e.Status.Devices)
	out.Status.Credential = clone(e.Status.Credential)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (l *Lease) DeepCopyObject() runtime.Object {
	out := *l
	l.DeepCopyInto(&out.ObjectMeta)
	l.Spec.Selector.DeepCopyInto(&out.Spec.Selector)
	out.Status.Conditions = slices.Clone(l.Status.Conditions)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (l *ExporterList) DeepCopyObject() runtime.Object {
	return &ExporterList{l.TypeMeta, *l.DeepCopy(), cloneItems(l.Items)}
}

// DeepCopyObject implements runtime.Object.
func (l *LeaseList) DeepCopyObject() runtime.Object {
	return &LeaseList{l.TypeMeta, *l.DeepCopy(), cloneItems(l.Items)}
}

func clone[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

func cloneItems[T any, P interface {
	*T
	runtime.Object
}](items []T) []T {
	out := slices.Clone(items)
	for i := range out {
		out[i] = *P(&items[i]).DeepCopyObject().(P)
	}
	return out
}
