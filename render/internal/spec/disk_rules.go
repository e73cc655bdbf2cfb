package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/render/contract"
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
		if slices.Contains([]string{contract.RootDisk, CloudInitDisk, SysprepDisk}, disk.Name) {
			at.Key("name").Reject("jumpset uses this name itself", "choose another")
		}
		if exactlyOne(at, "source", "sourceRef", "containerDisk", "persistentVolumeClaim") && p.resolveExtraDisk(at, &disk) {
			p.Disks = append(p.Disks, Placed[Disk]{disk, at})
		}
		if disk.BootOrder != nil && p.Params.Storage.BootOrder == nil {
			at.Key("bootOrder").Warn("the root disk has no bootOrder, so the VM will never boot from it", "set storage.bootOrder too")
		}
	}
}

func (p *Pool) resolveRootDisk() {
	params, at := &p.Params, p.ParamsAt.Key("storage")
	root := Disk{Name: contract.RootDisk, Attachment: params.Storage.Attachment}
	kind := at.Key("type")
	switch {
	case !kind.Sound():
		return
	case params.Storage.Type == "dataVolume":
		root.Volume = params.Storage.Volume
		root.Size = cmp.Or(root.Size, &params.Resources.Storage)
		if !exactlyOne(at, "source", "sourceRef") || !p.resolveVolume(at, &root.Volume) {
			return
		}
		for _, key := range []string{"image", "imagePullPolicy", "imagePullSecret"} {
			p.unused(p.ParamsAt.Key(key), kind, "when storage.type is dataVolume")
		}
	case params.Storage.Managed() && !kind.Given():
		kind.Error("a source needs type dataVolume, and the default is containerDisk", "add type: dataVolume")
		return
	default:
		root.ContainerDisk = &kubevirtv1.ContainerDiskSource{
			Image: params.Image, ImagePullPolicy: params.ImagePullPolicy, ImagePullSecret: params.ImagePullSecret,
		}
		if params.Image == "" && at.Sound() {
			p.ParamsAt.Key("image").Error("a containerDisk needs an image", "add one, such as quay.io/containerdisks/fedora:latest, or set storage.type: dataVolume and a source")
		}
		const why = "on a containerDisk, which needs storage.type: dataVolume"
		p.unused(p.ParamsAt.Key("resources", "storage"), kind, why)
		for _, key := range append([]string{"source", "sourceRef"}, volumeKeys...) {
			p.unused(at.Key(key), kind, why)
		}
	}
	p.Disks = append(p.Disks, Placed[Disk]{root, at})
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
		at.Key("hotpluggable").Error("a containerDisk cannot be hotplugged", "import it with source.registry, or remove this")
	}
	if claim := disk.PersistentVolumeClaim; claim != nil && claim.ClaimName != "" {
		name := at.Key("persistentVolumeClaim", "claimName")
		shape.CheckFormat(name, "name", p.lastReplica().Expand(claim.ClaimName))
		if p.sameForAll(claim.ClaimName) && !claim.ReadOnly && disk.Device != "cdrom" {
			name.Warn("every replica would write to this one claim, which corrupts most file systems", "put {index} in the name, or set readOnly: true")
		}
	}
	return at.Sound()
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
		at.Key("accessModes").Warn("with ReadWriteOncePod, only one clone of the image can run at a time", "use ReadWriteOnce")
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
	if source.HTTP != nil {
		if u, err := url.Parse(source.HTTP.URL); err == nil && u.User != nil {
			at.Key("http", "url").Warn("the URL holds credentials, which will be in Git and in the cluster as plain text", "move them to a Secret and name it in secretRef")
		}
	}
	registry := source.Registry
	if registry != nil && registry.Image != "" {
		registry.URL = new("docker://" + strings.TrimPrefix(registry.Image, "docker://"))
	}
	return registry == nil || exactlyOne(at.Key("registry"), "image", "url", "imageStream")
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
		source.Warn(
			fmt.Sprintf("cloning from namespace %s needs a grant there: create on datavolumes/source (cdi.kubevirt.io) for the ServiceAccounts %s/default and %[2]s/%s", from, to, contract.WatcherServiceAccount),
			"set cloneGrant: true beside it to render that Role and RoleBinding, or false if they exist")
	}
}

func (p *Pool) lastReplica() Replica { return p.Replica(max(p.Replicas-1, 0)) }

// sameForAll reports whether several replicas would get one name from pattern.
func (p *Pool) sameForAll(pattern string) bool {
	return p.Replicas > 1 && p.Replica(0).Expand(pattern) == pattern
}
