// Package jumpstarter has Go types for the Jumpstarter resources that jumpset
// writes and watches. Upstream's own live inside its controller module, with a
// Kubernetes client and gRPC, which the renderer must not import.
//
// +kubebuilder:object:generate=true
package jumpstarter

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of Exporter and Lease.
var GroupVersion = schema.GroupVersion{Group: "jumpstarter.dev", Version: "v1alpha1"}

// Exporter is the identity under which one replica is leased.
// +kubebuilder:object:root=true
type Exporter struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec must be left out when it is empty: a server-side apply can turn {} into a null, which is refused.
	Spec   ExporterSpec   `json:"spec,omitzero"`
	Status ExporterStatus `json:"status,omitempty"`
}

// Disabled says that only a lease which allows for that is given it.
func (e *Exporter) Disabled() bool { return e.Spec.Enabled != nil && !*e.Spec.Enabled }

// ExporterSpec is the spec of an Exporter.
type ExporterSpec struct {
	Username *string `json:"username,omitempty"`
	Enabled  *bool   `json:"enabled,omitempty"`
}

// ExporterStatus is the part of an Exporter's status that jumpset reads.
type ExporterStatus struct {
	Conditions     []metav1.Condition           `json:"conditions,omitempty"`
	Credential     *corev1.LocalObjectReference `json:"credential,omitempty"`
	Devices        []Device                     `json:"devices,omitempty"`
	Endpoint       string                       `json:"endpoint,omitempty"`
	ExporterStatus string                       `json:"exporterStatus,omitempty"`
	StatusMessage  string                       `json:"statusMessage,omitempty"`
}

// Device is a driver that a running exporter has registered. Jumpstarter assigns no
// lease to an Exporter that has none, and only a new process registers again.
type Device struct {
	UUID string `json:"uuid,omitempty"`
}
