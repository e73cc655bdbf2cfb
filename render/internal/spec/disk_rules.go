package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// The volumes that jumpset adds for the guest's set-up.
const (
	CloudInitDisk = "cloudinit"
	SysprepDisk   = "sysprep"
)

var volumeKeys = []string{"size", "storageClassName", "accessModes", "volumeMode", "importPerReplica", "cloneGrant"}

func (p *Pool) resolveDisks() {
	p.resolveRootDisk()
	for i, disk := range p.Params.More {
		at := p.ParamsAt.Key("disks").Index(i)
		checkDiskName(at.Key("name"), disk.Name)
		if exactlyOne(at, "source", "sourceRef", "containerDisk", "emptyDisk", "persistentVolumeClaim") &&
			p.resolveExtraDisk(at, &disk) {
			p.Disks = append(p.Disks, Placed[Disk]{disk, at})
		}
	}
}

func checkDiskName(at tree.At, name string) {
	if slices.Contains([]string{contract.RootDisk, CloudInitDisk, SysprepDisk}, name) {
		at.Reject(finding.Reserved, "jumpset uses this name itself", "choose another")
	}
}

func (p *Pool) resolveRootDisk() {
	params, at := &p.Params, p.ParamsAt.Key("storage")
	root := Disk{Name: contract.RootDisk, Attachment: params.Storage.Attachment}
	kind := at.Key("type")
	switch {
	case !kind.Sound():
		return
	case params.Storage.PersistentVolumeClaim != nil:
		if root.PersistentVolumeClaim = params.Storage.PersistentVolumeClaim; !p.resolveRootClaim(at, root) {
			return
		}
	case params.Storage.Type == "dataVolume":
		for _, key := range []string{"image", "imagePullPolicy", "imagePullSecret"} {
			p.unused(p.ParamsAt.Key(key), kind, "when storage.type is dataVolume")
		}
		if at.Key("disks").Given() {
			p.resolveStorageDisks(at)
			return
		}
		if !p.resolveRootVolume(at, &root) {
			return
		}
	case (params.Storage.Managed() || at.Key("disks").Given()) && !kind.Given():
		kind.Report(finding.Conflict, "a source needs type dataVolume, and the default is containerDisk",
			"add type: dataVolume")
		return
	default:
		root.ContainerDisk = &kubevirtv1.ContainerDiskSource{
			Image: params.Image, ImagePullPolicy: params.ImagePullPolicy, ImagePullSecret: params.ImagePullSecret,
		}
		if params.Image == "" && at.Sound() {
			p.ParamsAt.Key("image").Report(finding.MissingField, "a containerDisk needs an image",
				"add one, such as quay.io/containerdisks/fedora:latest, or set storage.type: dataVolume and a source")
		}
		const why = "on a containerDisk, which needs storage.type: dataVolume"
		p.unused(p.ParamsAt.Key("resources", "storage"), kind, why)
		for _, key := range append([]string{"source", "sourceRef", "sizeFromSource", "disks"}, volumeKeys...) {
			p.unused(at.Key(key), kind, why)
		}
	}
	p.Disks = append(p.Disks, Placed[Disk]{root, at})
}

func (p *Pool) resolveRootVolume(at tree.At, root *Disk) bool {
	root.Volume = p.Params.Storage.Volume
	root.Size = p.rootSize(at)
	return exactlyOne(at, "source", "sourceRef") && p.resolveVolume(at, &root.Volume)
}

// rootSize is nil for a disk that takes the size of its source.
func (p *Pool) rootSize(at tree.At) *resource.Quantity {
	storage, fallback := p.Params.Storage, p.ParamsAt.Key("resources", "storage")
	switch flag := at.Key("sizeFromSource"); {
	case !storage.Cloned():
		p.unused(flag, at.Key("source"), "on a disk that is not a clone")
	case storage.SizeFromSource:
		atMostOne(at.Key("size"), flag)
		p.unused(fallback, flag, "beside storage.sizeFromSource")
		return nil
	case !at.Key("size").Given() && !fallback.Given() && at.Sound():
		at.Key("size").Report(finding.CloneSize,
			"the root disk gets the default of "+p.Params.Resources.Storage.String()+
				", and CDI refuses a clone that is smaller than its source",
			"give a size, or set sizeFromSource: true beside it")
	}
	return cmp.Or(storage.Size, &p.Params.Resources.Storage)
}

// resolveExtraDisk reports whether the disk is whole enough to check further.
func (p *Pool) resolveExtraDisk(at tree.At, disk *Disk) bool {
	if disk.Managed() {
		return p.resolveVolume(at, &disk.Volume)
	}
	for _, key := range volumeKeys {
		p.unused(at.Key(key), at, "on a disk that jumpset does not create")
	}
	if disk.ContainerDisk != nil && disk.Hotpluggable {
		at.Key("hotpluggable").Report(finding.VMDisk, "a containerDisk cannot be hotplugged",
			"import it with source.registry, or remove this")
	}
	if disk.EmptyDisk != nil && disk.Hotpluggable {
		at.Key("hotpluggable").Report(finding.VMDisk, "an emptyDisk cannot be hotplugged",
			"use source.blank, or remove this")
	}
	p.checkClaim(at, *disk)
	return at.Sound()
}

func (p *Pool) checkClaim(at tree.At, disk Disk) {
	claim, name := disk.PersistentVolumeClaim, at.Key("persistentVolumeClaim", "claimName")
	if claim == nil || claim.ClaimName == "" {
		return
	}
	shape.CheckFormat(name, "name", p.lastReplica().Expand(claim.ClaimName))
	if p.sameForAll(name, claim.ClaimName) && !claim.ReadOnly && disk.Device != "cdrom" {
		name.Report(finding.SharedClaim,
			"every replica would write to this one claim, which corrupts most file systems",
			"put {index} in the name, or set readOnly: true")
	}
}

func (p *Pool) resolveRootClaim(at tree.At, root Disk) bool {
	claim := at.Key("persistentVolumeClaim")
	if p.Set.RecycleStrategy != contract.InPlaceReuse {
		claim.Report(finding.Conflict,
			"an existing disk is never reset, so set "+p.Name+" cannot give each lease a clean one",
			"set recycleStrategy: InPlaceReuse, or clone it with source.pvc")
	}
	const why = "beside storage.persistentVolumeClaim"
	for _, key := range []string{"image", "imagePullPolicy", "imagePullSecret"} {
		p.unused(p.ParamsAt.Key(key), claim, why)
	}
	p.unused(p.ParamsAt.Key("resources", "storage"), claim, why)
	for _, key := range append([]string{"source", "sourceRef", "sizeFromSource", "disks"}, volumeKeys...) {
		p.unused(at.Key(key), claim, why)
	}
	p.checkClaim(at, root)
	return claim.Sound()
}

func (p *Pool) resolveVolume(at tree.At, volume *Volume) bool {
	slices.Sort(volume.AccessModes)
	volume.AccessModes = slices.Compact(volume.AccessModes)
	if ref := volume.SourceRef; ref != nil {
		ref.Namespace = cmp.Or(ref.Namespace, &p.Params.Namespace)
	}
	if (volume.Source != nil && !p.resolveSource(at.Key("source"), volume.Source)) || !at.Sound() {
		return false
	}
	if !volume.Imported() {
		p.unused(at.Key("importPerReplica"), at.Key("source"), "on a disk that is not downloaded")
	} else if !volume.ImportPerReplica && slices.Contains(volume.AccessModes, corev1.ReadWriteOncePod) {
		at.Key("accessModes").Report(finding.OneClone,
			"with ReadWriteOncePod, only one clone of the image can run at a time", "use ReadWriteOnce")
	}
	p.checkCloneGrant(at, volume)
	return true
}

func (p *Pool) resolveSource(at tree.At, source *Source) bool {
	if !exactlyOne(at, "http", "s3", "gcs", "registry", "pvc", "snapshot", "blank") {
		return false
	}
	for _, ref := range []*Reference{source.PVC, source.Snapshot} {
		if ref != nil {
			ref.Namespace = cmp.Or(ref.Namespace, p.Params.Namespace)
		}
	}
	for _, kind := range []string{"http", "s3", "gcs", "registry"} {
		warnOfCredentials(at.Key(kind, "url"))
	}
	return source.Registry == nil || p.resolveRegistry(at.Key("registry"), source.Registry)
}

func warnOfCredentials(at tree.At) {
	if u, err := url.Parse(at.Node().Value()); err == nil && u.User != nil {
		at.Report(finding.URLCredentials,
			"the URL holds credentials, which will be in Git and in the cluster as plain text",
			"move them to a Secret and name it in secretRef")
	}
}

func (p *Pool) resolveRegistry(at tree.At, registry *Registry) bool {
	if registry.Image != "" {
		registry.URL = new("docker://" + strings.TrimPrefix(registry.Image, "docker://"))
	}
	// Setting it here would give existing pools a new image.
	if architecture := p.Params.Architecture; architecture != "" && registry.Platform == nil {
		at.Key("platform").Report(finding.ImportPlatform,
			"of a multi-architecture image, the import takes what suits the node that runs it",
			"write platform: {architecture: "+architecture+"}")
	}
	return exactlyOne(at, "image", "url", "imageStream")
}

func (p *Pool) checkCloneGrant(at tree.At, volume *Volume) {
	from, to := volume.CloneNamespace(), p.Params.Namespace
	if from == "" || from == to {
		p.unused(at.Key("cloneGrant"), at.Key("source"), "unless the source is in another namespace")
		return
	}
	if volume.CloneGrant == nil {
		source := at.Key("source")
		if volume.SourceRef != nil {
			source = at.Key("sourceRef")
		}
		source.Report(finding.CloneGrant,
			fmt.Sprintf("cloning from namespace %s needs a grant there: create on datavolumes/source (cdi.kubevirt.io) for the ServiceAccounts %s/default and %[2]s/%s",
				from, to, contract.WatcherServiceAccount),
			"set cloneGrant: true beside it to render that Role and RoleBinding, or false if they exist")
	}
}
