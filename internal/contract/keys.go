// Package contract is all that jumpset stores in clusters, and so all that the renderer,
// the watcher, the drivers and the health checks agree on. None of it may change meaning.
//
// Git renders a Replica, a Pool, and the labels and annotations of this file. The watcher
// writes a Status, a Lock, an ImageUse and its holds. The package knows nothing of
// ExporterSets, files or API servers, nor of what earlier releases stored.
package contract

// Group is the API group and key prefix of everything jumpset defines.
const Group = "gitops.jumpstarter.dev"

// Provisioner is the VirtualTargetClass provisioner that jumpset stands in for.
const Provisioner = "kubevirt.jumpstarter.dev"

// Labels on rendered objects.
const (
	// LabelManagedBy is ManagedBy on every rendered object.
	LabelManagedBy = "app.kubernetes.io/managed-by"
	ManagedBy      = "jumpset"

	// LabelSet is the Stem of the set. It is on every rendered object and on
	// the pod, VMI and DataVolume templates, and marks them as jumpset's.
	LabelSet = Group + "/set"

	// LabelReplica is the replica's name, wherever an object belongs to one.
	// Nothing selects on it: CDI copies it from a disk to its importer pod.
	LabelReplica = Group + "/replica"

	// LabelVM is only on a VM's template. Services select on it.
	LabelVM = Group + "/vm"

	// LabelClosed is "true" on a VM, and on its template, if its pool's NetworkPolicy is to close its guest.
	// A guest that was started without it stays open to the Services that its lease has begun with.
	LabelClosed = Group + "/closed"

	// LabelExporter is only on an exporter's pod template. Its Deployment
	// selects on it.
	LabelExporter = Group + "/exporter"

	// LabelImage is "true" on a DataVolume that a pool's disks are cloned from.
	LabelImage = Group + "/image"

	// LabelProvisioner is Provisioner on every target object. Never put it on
	// an Exporter: registration deletes labels with this prefix.
	LabelProvisioner = "jumpstarter.dev/provisioner"
)

// Annotations that users write.
const (
	// AnnotationCluster sends an object that passes through to "management",
	// "target" or "both".
	AnnotationCluster = Group + "/cluster"

	// AnnotationUnprotected on a live object has the admission policy let any write to it pass.
	AnnotationUnprotected = Group + "/unprotected"

	// AnnotationQuarantine on a set lists the replica indexes to take offline.
	AnnotationQuarantine = Group + "/quarantine"
)

// Annotations on rendered objects.
const (
	// AnnotationPool is the Ref of the set, on every rendered object.
	AnnotationPool = Group + "/pool"

	// AnnotationCopyOf names the file that an object in a kpt package's
	// generated folder was copied from.
	AnnotationCopyOf = Group + "/copy-of"

	// AnnotationOwner on a VM is the Ref of the one Exporter that may use it.
	AnnotationOwner = Group + "/owner"

	// AnnotationRecycleStrategy and AnnotationReclaimPolicy are a VM's disk
	// policy. They are on the VM so that no ConfigMap can get a disk deleted.
	AnnotationRecycleStrategy = Group + "/recycle-strategy"
	AnnotationReclaimPolicy   = Group + "/reclaim-policy"

	// AnnotationDiskRevision on a dataVolumeTemplate is a hash of its spec.
	// KubeVirt copies it to the disk, which is outdated once the two differ.
	AnnotationDiskRevision = Group + "/disk-revision"

	// AnnotationBoot on a VM asks for it to be booted before it is handed out. It is a
	// hash of all that a guest takes in when it boots, apart from its disks. The VM's
	// template has it too, so that an instance shows what it was started from.
	AnnotationBoot = Group + "/boot-revision"
	// AnnotationBootInputs, beside both, is a hash of what a guest gets from other objects in Git:
	// the Secrets and ConfigMaps that it names, and the NetworkPolicy.
	AnnotationBootInputs = Group + "/boot-inputs"
	// AnnotationBootTimeout is how long that may take.
	AnnotationBootTimeout = Group + "/boot-timeout"

	// AnnotationOwnImage says that an override has given a VM other disks than its
	// pool's, so no other replica's image may stand in for them.
	AnnotationOwnImage = Group + "/own-image"
	// OwnImageSelected is its value where leases can also select them by a label. The
	// VM is then never handed out with any others.
	OwnImageSelected = "selected"

	// AnnotationDeferDisks is "false" on every VM. Without it, KubeVirt would
	// make a disk again the moment that a flash or a reset deletes it.
	AnnotationDeferDisks = "kubevirt.io/immediate-data-volume-creation"
)

// WatcherServiceAccount is the watcher's identity in the VMs' namespace.
const WatcherServiceAccount = "jumpset-watcher"

// FieldManager is named in each write of the watcher's. The admission policy knows them by it.
const FieldManager = "jumpset"

// Argo CD annotations that keep an object which has left Git. Retain renders
// them; the watcher adds them to live objects as a hold.
const (
	AnnotationSyncOptions    = "argocd.argoproj.io/sync-options"
	AnnotationCompareOptions = "argocd.argoproj.io/compare-options"
	KeepSyncOptions          = "Prune=false,Delete=false"
	KeepCompareOptions       = "IgnoreExtraneous"
)

// Kept are the annotations that keep Argo CD, Flux and kpt from pruning an object.
var Kept = map[string]string{
	AnnotationSyncOptions: KeepSyncOptions, AnnotationCompareOptions: KeepCompareOptions,
	"kustomize.toolkit.fluxcd.io/prune": "disabled", "cli-utils.sigs.k8s.io/on-remove": "keep",
}

// RecycleStrategy says what happens to a VM after a lease.
type RecycleStrategy string

// The recycle strategies of an ExporterSet.
const (
	ExitAndReplace RecycleStrategy = "ExitAndReplace"
	InPlaceReuse   RecycleStrategy = "InPlaceReuse"
)

// ReclaimPolicy says whether a VM's disks may be deleted unasked.
type ReclaimPolicy string

// The reclaim policies of a VirtualTargetClass.
const (
	Delete ReclaimPolicy = "Delete"
	Retain ReclaimPolicy = "Retain"
)

// BindingMode says when a VM's disks are created.
type BindingMode string

// The binding modes of a VirtualTargetClass.
const (
	Immediate            BindingMode = "Immediate"
	WaitForFirstConsumer BindingMode = "WaitForFirstConsumer"
)
