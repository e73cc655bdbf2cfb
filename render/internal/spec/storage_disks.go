package spec

import (
	"cmp"
	"maps"
	"slices"

	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// resolveStorageDisks puts the root disk first, which is what boots unless an order is given.
func (p *Pool) resolveStorageDisks(storage tree.At) {
	all, at := p.Params.Storage.Disks, storage.Key("disks")
	if _, ok := all[contract.RootDisk]; !ok {
		if at.Sound() {
			at.Report(finding.MissingField, "it has no disk named root", "add root, which the VM boots from")
		}
		return
	}
	p.resolveStorageDisk(storage, contract.RootDisk)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if name != contract.RootDisk && shape.CheckFormat(at.Key(name), "label", name) {
			checkDiskName(at.Key(name), name)
			p.resolveStorageDisk(storage, name)
		}
	}
}

func (p *Pool) resolveStorageDisk(storage tree.At, name string) {
	shared, own, at := p.Params.Storage, p.Params.Storage.Disks[name], storage.Key("disks", name)
	disk := Disk{Name: name, Volume: shared.Volume, Attachment: Attachment{Bus: shared.Bus}}
	if name == contract.RootDisk {
		disk.Attachment = shared.Attachment
	}
	if name == contract.RootDisk && own.Source == nil && shared.Managed() {
		if !p.resolveRootVolume(storage, &disk) {
			return
		}
	} else {
		disk.Source, disk.SourceRef = cmp.Or(own.Source, &Source{Blank: &cdiv1.DataVolumeBlankImage{}}), nil
		disk.Size = cmp.Or(shared.Size, &p.Params.Resources.Storage)
		if own.Source != nil && !p.resolveVolume(at, &disk.Volume) {
			return
		}
	}
	if name == contract.RootDisk && own.Source != nil {
		for _, key := range []string{"source", "sourceRef", "sizeFromSource"} {
			p.unused(storage.Key(key), at.Key("source"), "beside storage.disks.root.source")
		}
	}
	disk.Size, disk.VolumeMode = cmp.Or(own.Size, disk.Size), cmp.Or(own.VolumeMode, disk.VolumeMode)
	disk.StorageClassName = cmp.Or(own.StorageClassName, disk.StorageClassName)
	if at.Key("accessModes").Given() {
		disk.AccessModes = slices.Compact(slices.Sorted(slices.Values(own.AccessModes)))
	}
	disk.BootOrder, disk.Serial = cmp.Or(own.BootOrder, disk.BootOrder), cmp.Or(disk.Serial, serialOf(name))
	p.Disks = append(p.Disks, Placed[Disk]{disk, at})
}

// serialOf keeps long names apart in the 20 characters that a virtio disk shows.
func serialOf(name string) string {
	if len(name) <= 20 {
		return name
	}
	return name[:11] + "-" + contract.Hash([]byte(name))
}
