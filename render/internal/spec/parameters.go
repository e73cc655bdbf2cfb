package spec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// Parameters are those of this provisioner. A field that KubeVirt also has
// keeps KubeVirt's name, which is how its admission rules find the user's line.
type Parameters struct {
	Namespace string `json:"namespace" format:"label" doc:"The namespace for VMs on the target cluster."`
	Machine
	Disks
	Networking
	Guest
	Placement
	Pooling
	Extras
}

// Machine is the virtual hardware.
type Machine struct {
	Resources                     Resources                   `json:"resources,omitempty" doc:"The size of the machine."`
	CPU                           CPU                         `json:"cpu,omitempty" doc:"The processor's model and topology."`
	Instancetype                  *Instancetype               `json:"instancetype,omitempty" doc:"Takes CPU and memory from an instancetype. It conflicts with a CPU topology, and with CPU or memory in resources."`
	Preference                    *Preference                 `json:"preference,omitempty" doc:"Takes device defaults, such as the disk bus, from a preference."`
	Architecture                  string                      `json:"architecture,omitempty" enum:"amd64,arm64,s390x" doc:"The guest's architecture; the cluster's unless given."`
	Chipset                       *kubevirtv1.Machine         `json:"machine,omitempty" doc:"The QEMU machine type, such as {type: q35}; the cluster's unless given."`
	Firmware                      *Firmware                   `json:"firmware,omitempty" doc:"How the machine boots."`
	TPM                           *kubevirtv1.TPMDevice       `json:"tpm,omitempty" doc:"A TPM: {}, or {persistent: true} to keep its state until the next reset."`
	Features                      *Features                   `json:"features,omitempty" doc:"ACPI, SMM and Hyper-V features. Secure boot turns on SMM by itself."`
	Clock                         *kubevirtv1.Clock           `json:"clock,omitempty" doc:"The guest's clock and timers."`
	RNG                           *kubevirtv1.Rng             `json:"rng,omitempty" doc:"A random number generator fed by the node: {}."`
	Inputs                        []kubevirtv1.Input          `json:"inputs,omitempty" doc:"Input devices, each {name, type: tablet, bus}."`
	AutoattachGraphicsDevice      *bool                       `json:"autoattachGraphicsDevice,omitempty" doc:"With false, the VM has no graphics card and no VNC."`
	BlockMultiQueue               *bool                       `json:"blockMultiQueue,omitempty" doc:"Gives each virtio disk a queue for each CPU."`
	NetworkInterfaceMultiqueue    *bool                       `json:"networkInterfaceMultiqueue,omitempty" doc:"Gives each virtio interface a queue for each CPU."`
	GPUs                          []kubevirtv1.GPU            `json:"gpus,omitempty" doc:"GPUs to pass through, each {name, deviceName}."`
	HostDevices                   []kubevirtv1.HostDevice     `json:"hostDevices,omitempty" doc:"Other host devices to pass through, each {name, deviceName}. KubeVirt needs its feature gate HostDevices."`
	EvictionStrategy              kubevirtv1.EvictionStrategy `json:"evictionStrategy,omitempty" default:"None" doc:"What a node drain does to a running VM. By default it waits for any lease, and then stops the VM. A migration does not wait, and cuts the lease's connections."`
	TerminationGracePeriodSeconds *int64                      `json:"terminationGracePeriodSeconds,omitempty" min:"0" doc:"How long the guest gets to shut down when its disks are kept. Unless given, KubeVirt allows 30, or what a preference says, and j power off at most 60. A reset cuts the power."`
	ReadinessProbe                *kubevirtv1.Probe           `json:"readinessProbe,omitempty" doc:"When the guest counts as ready. With powerOn, it is not handed out before then."`
	Labels                        map[string]string           `json:"labels,omitempty" format:"labelValue" doc:"Labels of each VM and its instances."`
	Annotations                   map[string]string           `json:"annotations,omitempty" doc:"Annotations of each VM and its instances. {index} and {replica} stand for each replica's."`
}

// Resources size a machine that has no instancetype.
type Resources struct {
	CPU      uint32              `json:"cpu,omitempty" default:"2" min:"1" max:"1024" doc:"Virtual CPUs: cores, or sockets beside a preference, which counts those."`
	Memory   resource.Quantity   `json:"memory,omitempty" default:"4Gi" format:"size" doc:"Guest memory. Unless given, a memory request or else a limit takes the default's place."`
	Storage  resource.Quantity   `json:"storage,omitempty" default:"20Gi" format:"size" doc:"The size of the root disk, unless storage.size is given."`
	Requests corev1.ResourceList `json:"requests,omitempty" doc:"What the VM's pod reserves, such as {cpu: 500m, memory: 2Gi}. KubeVirt adds its overhead."`
	Limits   corev1.ResourceList `json:"limits,omitempty" doc:"The most that the VM's pod may use, before KubeVirt's overhead."`
}

// CPU is the part of KubeVirt's that most VMs need.
type CPU struct {
	Model    string                  `json:"model,omitempty" doc:"host-model, host-passthrough or the name of a model; the cluster's unless given."`
	Features []kubevirtv1.CPUFeature `json:"features,omitempty" doc:"CPU flags, each {name, policy}."`
	Sockets  uint32                  `json:"sockets,omitempty" min:"1" max:"1024" doc:"With cores and threads, takes the place of resources.cpu. One left out is 1. Most preferences count only sockets."`
	Cores    uint32                  `json:"cores,omitempty" min:"1" max:"1024" doc:"Cores in each socket."`
	Threads  uint32                  `json:"threads,omitempty" min:"1" max:"1024" doc:"Threads in each core."`
}

// Features are KubeVirt's, with what it has added since the version of its Go types.
type Features struct {
	kubevirtv1.Features
	Hyperv *Hyperv `json:"hyperv,omitempty" doc:"Hyper-V enlightenments, by KubeVirt's names. It turns on those that they depend on."`
}

// Hyperv is KubeVirt's FeatureHyperv.
type Hyperv struct {
	kubevirtv1.FeatureHyperv
	TLBFlush *TLBFlush `json:"tlbflush,omitempty" doc:"Flushes the TLB by hypercall."`
}

// TLBFlush is the Hyper-V feature.
type TLBFlush struct {
	kubevirtv1.FeatureState
	Direct   *kubevirtv1.FeatureState `json:"direct,omitempty" doc:"For nested guests: {}."`
	Extended *kubevirtv1.FeatureState `json:"extended,omitempty" doc:"For ranges of addresses: {}."`
}

// Instancetype names a KubeVirt instancetype.
type Instancetype struct {
	Name string `json:"name" format:"name" doc:"For example u1.medium."`
	Kind string `json:"kind,omitempty" default:"VirtualMachineClusterInstancetype" enum:"VirtualMachineClusterInstancetype,VirtualMachineInstancetype" doc:"Cluster-wide, or in the VMs' namespace."`
}

// Preference names a KubeVirt preference.
type Preference struct {
	Name string `json:"name" format:"name" doc:"For example fedora."`
	Kind string `json:"kind,omitempty" default:"VirtualMachineClusterPreference" enum:"VirtualMachineClusterPreference,VirtualMachinePreference" doc:"Cluster-wide, or in the VMs' namespace."`
}

// Firmware is KubeVirt's, less the UUID and serial, which replicas cannot share.
type Firmware struct {
	Bootloader *kubevirtv1.Bootloader `json:"bootloader,omitempty" doc:"bios: {} or efi: {secureBoot, persistent}. As in KubeVirt, efi: {} means secure boot."`
}

// Placement chooses nodes for VMs.
type Placement struct {
	NodeSelector              map[string]string                 `json:"nodeSelector,omitempty" format:"labelValue" doc:"Labels that a VM's node must have."`
	Affinity                  *corev1.Affinity                  `json:"affinity,omitempty" doc:"Node and pod affinity. The label gitops.jumpstarter.dev/set selects a pool's VMs."`
	Tolerations               []corev1.Toleration               `json:"tolerations,omitempty" doc:"Taints that VMs tolerate."`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty" doc:"How VMs spread. A constraint without a labelSelector spreads this pool's VMs."`
	PriorityClassName         string                            `json:"priorityClassName,omitempty" format:"name" doc:"The priority class of VMs."`
}

// Extras are the exporter pod's settings, and patches.
type Extras struct {
	Exporter     ExporterPod `json:"exporter,omitempty" doc:"The exporter pod on the management cluster."`
	Patches      []Patch     `json:"patches,omitempty" doc:"Changes to rendered objects, for whatever has no parameter. {index} and {replica} stand for each replica's. A set's list replaces its class's."`
	ExtraPatches []Patch     `json:"extraPatches,omitempty" doc:"More entries like those of patches, applied after them. With these, a set adds to its class's."`
}

// ExporterPod holds what the two resources have no field for.
type ExporterPod struct {
	PlatformUID      bool                          `json:"platformUID,omitempty" default:"false" doc:"Leaves the user ID to the platform, as OpenShift requires. Otherwise the pod runs as 65532."`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty" doc:"Secrets for pulling the exporter image, each {name}."`
	InsecureTLS      bool                          `json:"insecureTLS,omitempty" default:"false" doc:"Takes any certificate from Jumpstarter, so whoever can intercept the connection gets the exporter's token. For trials of a Jumpstarter that has no CA."`
	Hooks            Hooks                         `json:"hooks,omitempty" doc:"Scripts that the exporter runs around each lease. With any, an outage of Jumpstarter ends the lease."`
}

// Patch is an entry of a kustomization's patches, written inline.
type Patch struct {
	Patch  string       `json:"patch" doc:"The text of a strategic merge patch, or of a list of JSON Patch operations."`
	Target *PatchTarget `json:"target,omitempty" doc:"The objects to patch. Without it, a strategic merge patch names one by kind and name."`
}

// PatchTarget selects rendered objects as kustomize does.
type PatchTarget struct {
	Group              string `json:"group,omitempty" doc:"A regular expression for the whole API group."`
	Version            string `json:"version,omitempty" doc:"A regular expression for the whole version."`
	Kind               string `json:"kind,omitempty" doc:"A regular expression for the whole kind."`
	Name               string `json:"name,omitempty" doc:"A regular expression for the whole name."`
	Namespace          string `json:"namespace,omitempty" doc:"A regular expression for the whole namespace."`
	LabelSelector      string `json:"labelSelector,omitempty" doc:"A selector on labels, as kubectl -l takes."`
	AnnotationSelector string `json:"annotationSelector,omitempty" doc:"A selector on annotations."`
}
