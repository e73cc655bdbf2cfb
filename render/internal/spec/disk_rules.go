package spec

import (
	"cmp"
	"slices"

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

var diskKinds = []string{
	"source", "sourceRef", "containerDisk", "emptyDisk", "persistentVolumeClaim", "configMap", "secret",
}

var volumeKeys = []string{"size", "storageClassName", "accessModes", "volumeMode", "importPerReplica", "cloneGrant"}

func (p *Pool) resolveDisks() {
	p.resolveRootDisk()
	for i, disk := range p.Params.More {
		at := p.ParamsAt.Key("disks").Index(i)
		checkDiskName(at.Key("name"), disk.Name)
		if exactlyOne(at, diskKinds...) && p.resolveExtraDisk(at, &disk) {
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
		for _, key := range append([]string{"sizeFromSource"}, volumeKeys...) {
			p.unused(at.Key(key), kind, why)
		}
		for _, key := range []string{"source", "sourceRef", "disks"} {
			overruled(at.Key(key), kind, "on a containerDisk", "write type: dataVolume, or remove it")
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
	if (disk.ConfigMap != nil || disk.Secret != nil) && disk.Hotpluggable {
		at.Key("hotpluggable").Report(finding.VMDisk, "a ConfigMap or a Secret cannot be hotplugged", "remove this")
	}
	for kind, key := range map[string]string{"configMap": "name", "secret": "secretName"} {
		if name := at.Key(kind, key); at.Key(kind).Given() && !name.Given() {
			name.Reject(finding.MissingField, "required field is missing", "add it")
		}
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
