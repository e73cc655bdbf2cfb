package spec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
)

// Disks are the root disk and any others.
type Disks struct {
	Image           string            `json:"image,omitempty" format:"image" doc:"The container disk to boot. Required when storage.type is containerDisk."`
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty" doc:"When to pull image."`
	ImagePullSecret string            `json:"imagePullSecret,omitempty" format:"name" doc:"A Secret in the VMs' namespace for pulling image."`
	Storage         Storage           `json:"storage,omitempty" doc:"The root disk."`
	More            []Disk            `json:"disks,omitempty" doc:"Further disks. Each has one of source, sourceRef, containerDisk, emptyDisk, persistentVolumeClaim, configMap and secret."`
}

// Storage is the root disk.
type Storage struct {
	Type string `json:"type,omitempty" default:"containerDisk" enum:"containerDisk,dataVolume" doc:"A containerDisk is lost at power-off; a dataVolume lasts until the VM is reset."`
	Volume
	PersistentVolumeClaim *Claim `json:"persistentVolumeClaim,omitempty" doc:"Boots from an existing disk, which jumpset never resets or deletes, whatever type says. It needs recycleStrategy InPlaceReuse."`
	SizeFromSource        bool   `json:"sizeFromSource,omitempty" default:"false" doc:"Gives a cloned root disk the size of its source, in place of the default."`
	Attachment
	Disks          map[string]StorageDisk `json:"disks,omitempty" doc:"DataVolumes by name, one of which must be root. Each has its name as its serial number."`
	Prepare        *Prepare               `json:"prepare,omitempty" doc:"Bakes the root disk once. A builder VM boots from the source, is set up and powers off, and replicas clone its disk."`
	UploadProxyURL string                 `json:"uploadProxyURL,omitempty" format:"httpsURL" doc:"Where exporters reach CDI's upload proxy, to flash a local file. Unless given, the address that CDI publishes."`
	UploadProxyCA  string                 `json:"uploadProxyCA,omitempty" format:"certificates" doc:"The upload proxy's CA, as PEM. Unless given, the one that CDI publishes with its address, or else the image's roots."`
}

// StorageDisk is an entry of Storage.Disks.
type StorageDisk struct {
	Source           *Source                             `json:"source,omitempty" doc:"As storage.source. Unless given, root has that and any other disk is blank."`
	Size             *resource.Quantity                  `json:"size,omitempty" format:"size" doc:"Unless given, that of storage."`
	BootOrder        *uint                               `json:"bootOrder,omitempty" min:"1" doc:"Lower boots first. Once any device has one, devices without one do not boot."`
	StorageClassName string                              `json:"storageClassName,omitempty" format:"name" doc:"Unless given, that of storage."`
	AccessModes      []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty" doc:"Unless given, those of storage."`
	VolumeMode       *corev1.PersistentVolumeMode        `json:"volumeMode,omitempty" doc:"Unless given, that of storage."`
}

// Disk is one disk of each VM.
type Disk struct {
	Name string `json:"name" format:"label" doc:"The disk's name in the VM. Its DataVolume is <replica>-<name>."`
	Volume
	ContainerDisk         *kubevirtv1.ContainerDiskSource   `json:"containerDisk,omitempty" doc:"A disk from a container image: {image, imagePullSecret, imagePullPolicy, path}."`
	EmptyDisk             *kubevirtv1.EmptyDiskSource       `json:"emptyDisk,omitempty" doc:"Scratch space on the node, lost at power-off: {capacity}."`
	PersistentVolumeClaim *Claim                            `json:"persistentVolumeClaim,omitempty" doc:"An existing disk, which jumpset never resets or deletes."`
	ConfigMap             *kubevirtv1.ConfigMapVolumeSource `json:"configMap,omitempty" doc:"A ConfigMap's keys as the files of a read-only disk: {name, volumeLabel}."`
	Secret                *kubevirtv1.SecretVolumeSource    `json:"secret,omitempty" doc:"The same for a Secret: {secretName, volumeLabel}."`
	Device                string                            `json:"device,omitempty" default:"disk" enum:"disk,cdrom" doc:"How the guest sees it."`
	Attachment
	Hotpluggable bool `json:"hotpluggable,omitempty" default:"false" doc:"Lets the disk be unplugged from a running VM. Its bus is scsi unless given."`
}

// Claim names an existing PersistentVolumeClaim.
type Claim struct {
	ClaimName string `json:"claimName" doc:"A claim in the VMs' namespace. {index} and {replica} stand for each replica's."`
	ReadOnly  bool   `json:"readOnly,omitempty" default:"false" doc:"Mounts it read-only."`
}

// Attachment is how a disk is plugged in.
type Attachment struct {
	Bus       kubevirtv1.DiskBus `json:"bus,omitempty" doc:"Unless given here or by a preference, virtio for a disk and sata for a cdrom (scsi on arm64 and s390x)."`
	BootOrder *uint              `json:"bootOrder,omitempty" min:"1" doc:"Lower boots first. Once any device has one, devices without one do not boot."`
	Serial    string             `json:"serial,omitempty" format:"serial" doc:"The serial number that the guest sees."`
}

// Volume is a disk that CDI makes for each replica.
type Volume struct {
	Source           *Source                             `json:"source,omitempty" doc:"What a new disk holds: exactly one kind of source."`
	SourceRef        *cdiv1.DataVolumeSourceRef          `json:"sourceRef,omitempty" doc:"A DataSource to clone, in place of source: {kind, name, namespace}."`
	Size             *resource.Quantity                  `json:"size,omitempty" format:"size" doc:"The disk's size. The root disk falls back to resources.storage, and another clone to the size of its source."`
	StorageClassName string                              `json:"storageClassName,omitempty" format:"name" doc:"The storage class; the cluster's default unless given."`
	AccessModes      []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty" default:"[\"ReadWriteOnce\"]" doc:"Live migration needs ReadWriteMany. [] takes them from the storage profile."`
	VolumeMode       *corev1.PersistentVolumeMode        `json:"volumeMode,omitempty" doc:"The storage profile's unless given."`
	ImportPerReplica bool                                `json:"importPerReplica,omitempty" default:"false" doc:"Downloads the image for every disk and every reset, for storage where cloning is slower than that."`
	CloneGrant       *bool                               `json:"cloneGrant,omitempty" doc:"For a source in another namespace: true renders the Role and RoleBinding that allow the clone, and false says that you have granted it."`
}

// Source is where a disk's content comes from.
type Source struct {
	HTTP     *cdiv1.DataVolumeSourceHTTP `json:"http,omitempty" doc:"Downloads an image: {url, checksum, secretRef, certConfigMap, insecureSkipVerify, extraHeaders, secretExtraHeaders}. A checksum is written sha256:<hex>."`
	S3       *cdiv1.DataVolumeSourceS3   `json:"s3,omitempty" doc:"Downloads from S3 by its https:// URL: {url, secretRef, certConfigMap}."`
	GCS      *cdiv1.DataVolumeSourceGCS  `json:"gcs,omitempty" doc:"Downloads from Google Cloud Storage: {url, secretRef}."`
	Registry *Registry                   `json:"registry,omitempty" doc:"Imports a container disk."`
	Revision string                      `json:"revision,omitempty" doc:"Any text. When it changes, http.url is imported again. jumpset images --update writes it."`
	PVC      *Reference                  `json:"pvc,omitempty" doc:"Clones a PersistentVolumeClaim."`
	Snapshot *Reference                  `json:"snapshot,omitempty" doc:"Clones a VolumeSnapshot."`
	Blank    *cdiv1.DataVolumeBlankImage `json:"blank,omitempty" doc:"An empty disk: {}."`
}

// Registry is CDI's registry source, which may also name a plain image.
type Registry struct {
	Image         string                    `json:"image,omitempty" format:"registryImage" doc:"The image. Give this, url or imageStream."`
	URL           *string                   `json:"url,omitempty" format:"registryURL" doc:"The image as a docker:// or oci-archive:// URL."`
	ImageStream   *string                   `json:"imageStream,omitempty" doc:"An OpenShift image stream; needs pullMethod node."`
	PullMethod    *cdiv1.RegistryPullMethod `json:"pullMethod,omitempty" doc:"node pulls with the node's own mirrors and credentials."`
	Platform      *cdiv1.PlatformOptions    `json:"platform,omitempty" doc:"Which of a multi-architecture image to take: {architecture}. Unless given, that of the node which runs the import."`
	SecretRef     *string                   `json:"secretRef,omitempty" format:"name" doc:"A Secret with the registry's credentials."`
	CertConfigMap *string                   `json:"certConfigMap,omitempty" format:"name" doc:"A ConfigMap with the registry's CA."`
}

// Reference names an object to clone.
type Reference struct {
	Name      string `json:"name" format:"name" doc:"The object to clone."`
	Namespace string `json:"namespace,omitempty" format:"label" doc:"Its namespace; the VMs' unless given."`
}

// Imported reports whether the disk's content is downloaded.
func (v Volume) Imported() bool {
	s := v.Source
	return s != nil && (s.HTTP != nil || s.S3 != nil || s.GCS != nil || s.Registry != nil)
}

// Cloned reports whether the disk is a copy of an object of the user's.
func (v Volume) Cloned() bool {
	return v.SourceRef != nil || (v.Source != nil && (v.Source.PVC != nil || v.Source.Snapshot != nil))
}

// Managed reports whether CDI makes the disk.
func (v Volume) Managed() bool { return v.Source != nil || v.SourceRef != nil }

// CloneNamespace is that of the user's object which the disk clones, or "".
func (v Volume) CloneNamespace() string {
	switch {
	case v.SourceRef != nil && v.SourceRef.Namespace != nil:
		return *v.SourceRef.Namespace
	case v.Source != nil && v.Source.PVC != nil:
		return v.Source.PVC.Namespace
	case v.Source != nil && v.Source.Snapshot != nil:
		return v.Source.Snapshot.Namespace
	}
	return ""
}
