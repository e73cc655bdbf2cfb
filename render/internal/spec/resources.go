// Package spec is jumpset's input as Go types: the two Jumpstarter resources and
// this provisioner's parameters. It resolves a set and its class into a Pool
// that is defaulted and checked, and knows nothing of the objects rendered.
//
// Each field's tags (see package shape) are the only statement of its default,
// rule and description.
package spec

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// The identity of the two input kinds.
const (
	Group      = "virtualtarget.jumpstarter.dev"
	APIVersion = Group + "/v1alpha1"
	SetKind    = "ExporterSet"
	ClassKind  = "VirtualTargetClass"
)

// Resource is a whole input document.
type Resource[Spec any] struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       Spec              `json:"spec"`
	Status     json.RawMessage   `json:"status,omitempty"`
}

// Set is the spec of an ExporterSet.
type Set struct {
	VirtualTargetClassName string                   `json:"virtualTargetClassName" format:"name" doc:"The class, which must be in the same namespace and the same input."`
	MinReplicas            int32                    `json:"minReplicas,omitempty" default:"0" min:"0" doc:"How many replicas the watcher keeps awake."`
	MaxReplicas            int32                    `json:"maxReplicas,omitempty" default:"4" min:"0" doc:"How many replicas are rendered. Git cannot hold an unbounded pool, so 0 is an error. If that is accepted, it renders the larger of the two minimums."`
	MinAvailableReplicas   int32                    `json:"minAvailableReplicas,omitempty" default:"0" min:"0" doc:"How many replicas the watcher keeps ready and free."`
	ScaleDownCooldown      metav1.Duration          `json:"scaleDownCooldown,omitempty" default:"5m" doc:"How long a surplus replica idles before it goes on standby."`
	RecycleStrategy        contract.RecycleStrategy `json:"recycleStrategy,omitempty" default:"ExitAndReplace" enum:"ExitAndReplace,InPlaceReuse" doc:"Whether a VM is reset after each lease, or handed on as it is."`
	Selector               metav1.LabelSelector     `json:"selector" doc:"Must match the template's labels."`
	Template               Template                 `json:"template" doc:"What each Exporter gets."`
	Images                 Images                   `json:"images,omitempty" doc:"Images, in place of the class's."`
	Parameters             json.RawMessage          `json:"parameters,omitempty" doc:"Laid over the class's parameters: maps merge, lists and other values replace, and null unsets."`
}

// Template describes each Exporter.
type Template struct {
	Metadata struct {
		Labels      map[string]string `json:"labels,omitempty" format:"labelValue" doc:"Labels of the Exporter, which leases select on, and of its pod."`
		Annotations map[string]string `json:"annotations,omitempty" doc:"Annotations of the Exporter and its pod. {index} and {replica} stand for each replica's."`
	} `json:"metadata,omitempty" doc:"Labels and annotations."`
	Spec struct {
		Drivers []Driver `json:"drivers,omitempty" doc:"Further drivers. One with the name of an injected driver takes its place."`
	} `json:"spec,omitempty" doc:"The exporter's configuration."`
}

// Driver is a driver of the user's own.
type Driver struct {
	Name string `json:"name" doc:"The key in the exporter config."`
	Instance
}

// Instance is a driver without its name.
type Instance struct {
	Type        string              `json:"type,omitempty" format:"driverType" doc:"The Python class. Give this, ref, or only children."`
	Ref         string              `json:"ref,omitempty" format:"driverRef" doc:"The dotted path of another driver to expose under this name."`
	Description string              `json:"description,omitempty" doc:"What j shows beside the driver's name."`
	Config      json.RawMessage     `json:"config,omitempty" doc:"The driver's arguments. {index} and {replica} stand for each replica's. A power, console or storage driver takes only namespace, vm_name and kubeconfig, and gets them unless they are given."`
	Children    map[string]Instance `json:"children,omitempty" doc:"The drivers that it is built on, by name, each {type, ref, description, config, children}."`
}

// Images are container images for the management cluster.
type Images struct {
	Exporter Image  `json:"exporter,omitempty" doc:"Runs jmp and the drivers."`
	Runtime  *Image `json:"runtime,omitempty" doc:"Not used by this provisioner; reported with a warning."`
}

// Image is one container image.
type Image struct {
	Image           string            `json:"image,omitempty" format:"image" doc:"The reference. For the exporter, quay.io/jumpstarter-dev/jumpstarter:0.9.0 unless given."`
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty" doc:"IfNotPresent unless given."`
}

// Class is the spec of a VirtualTargetClass.
type Class struct {
	Provisioner          string                       `json:"provisioner" doc:"kubevirt.jumpstarter.dev. Classes of other provisioners, and their sets, pass through."`
	CredentialsSecretRef *corev1.LocalObjectReference `json:"credentialsSecretRef" doc:"The Secret whose key kubeconfig reaches the target cluster."`
	BindingMode          contract.BindingMode         `json:"bindingMode,omitempty" default:"Immediate" enum:"Immediate,WaitForFirstConsumer" doc:"Whether disks are created when a replica wakes, or at power-on."`
	ReclaimPolicy        contract.ReclaimPolicy       `json:"reclaimPolicy,omitempty" default:"Delete" enum:"Delete,Retain" doc:"With Retain, neither a lease's end nor Argo CD deletes a VM or a disk."`
	CABundleConfigMapRef *CABundle                    `json:"caBundleConfigMapRef,omitempty" doc:"The CA that exporters trust for Jumpstarter, in place of the operator's."`
	Images               Images                       `json:"images,omitempty" doc:"Images."`
	Scheduling           Scheduling                   `json:"scheduling,omitempty" doc:"Placement of exporter pods. VMs are placed by parameters."`
	Parameters           json.RawMessage              `json:"parameters,omitempty" doc:"The VM, its disks and its Services."`
}

// CABundle is one key of a ConfigMap.
type CABundle struct {
	Name string `json:"name" format:"name" doc:"A ConfigMap in the class's namespace."`
	Key  string `json:"key,omitempty" default:"ca-bundle.crt" format:"key" doc:"The key that holds the certificates."`
}

// Scheduling places exporter pods.
type Scheduling struct {
	NodeSelector map[string]string           `json:"nodeSelector,omitempty" format:"labelValue" doc:"Labels that the pod's node must have."`
	Tolerations  []corev1.Toleration         `json:"tolerations,omitempty" doc:"Taints that the pod tolerates."`
	Resources    corev1.ResourceRequirements `json:"resources,omitempty" doc:"Requests and limits of the exporter container."`
}
