package admission

import (
	"encoding/base64"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/render/internal/tree"
)

// MaxInlineCloudInit is the most user data, or network data, that a VM may hold.
const MaxInlineCloudInit = 2048

func busOf(disk kubevirtv1.Disk) kubevirtv1.DiskBus {
	switch {
	case disk.Disk != nil:
		return disk.Disk.Bus
	case disk.CDRom != nil:
		return disk.CDRom.Bus
	case disk.LUN != nil:
		return disk.LUN.Bus
	}
	return ""
}

func checkDisks(spec *kubevirtv1.VirtualMachineInstanceSpec, o Origin) {
	names := unique{}
	for i, disk := range spec.Domain.Devices.Disks {
		at := o.Disk(i)
		names.add(at.Key("name"), "disk", disk.Name)
		if members(disk.DiskDevice) > 1 {
			at.Error("disk, cdrom and lun exclude each other", "keep one")
		}
		checkBus(disk, at)
		volume := slices.IndexFunc(spec.Volumes, func(v kubevirtv1.Volume) bool { return v.Name == disk.Name })
		if volume < 0 {
			at.Error("no volume is named "+tree.Quote(disk.Name), "add one")
		} else {
			checkPairing(disk, spec.Volumes[volume], at)
		}
	}
}

func checkBus(disk kubevirtv1.Disk, at tree.At) {
	bus := busOf(disk)
	notVirtio := bus != "" && bus != kubevirtv1.DiskBusVirtio
	switch {
	case disk.CDRom != nil && bus == kubevirtv1.DiskBusVirtio:
		at.Key("bus").Error("a cdrom cannot be on the virtio bus", "use sata or scsi")
	case disk.Disk != nil && disk.Disk.ReadOnly && bus == kubevirtv1.DiskBusSATA:
		at.Key("bus").Error("a read-only hard disk cannot be on the sata bus", "use virtio or scsi, or make it a cdrom")
	case notVirtio && (ptr.Deref(disk.DedicatedIOThread, false) || (disk.Disk != nil && disk.Disk.PciAddress != "")):
		at.Key("bus").Error("dedicatedIOThread and pciAddress need the virtio bus", "use virtio")
	}
}

func checkPairing(disk kubevirtv1.Disk, volume kubevirtv1.Volume, at tree.At) {
	claim, data := volume.PersistentVolumeClaim, volume.DataVolume
	if disk.LUN != nil && claim == nil && data == nil {
		at.Error("a lun needs a PersistentVolumeClaim or a DataVolume", "make it a disk")
	}
	hotpluggable := (claim != nil && claim.Hotpluggable) || (data != nil && data.Hotpluggable)
	if bus := busOf(disk); hotpluggable && disk.CDRom == nil && bus != kubevirtv1.DiskBusSCSI && (bus != kubevirtv1.DiskBusVirtio || disk.LUN != nil) {
		at.Key("bus").Error("a hotpluggable disk must be on scsi or virtio, and a lun on scsi", "use scsi")
	}
}

func checkBootOrder(devices *kubevirtv1.Devices, o Origin) {
	taken := map[uint]string{}
	check := func(at tree.At, name string, order *uint) {
		if order == nil {
			return
		}
		if other, ok := taken[*order]; ok {
			at.Key("bootOrder").Error(fmt.Sprintf("%s has bootOrder %d too", other, *order), "give each disk and interface its own")
		}
		taken[*order] = name
	}
	for i, disk := range devices.Disks {
		check(o.Disk(i), disk.Name, disk.BootOrder)
	}
	for i, iface := range devices.Interfaces {
		check(o.Interface(i), iface.Name, iface.BootOrder)
	}
}

func checkVolumes(spec *kubevirtv1.VirtualMachineInstanceSpec, o Origin) {
	names, accounts := unique{}, 0
	for i, volume := range spec.Volumes {
		at := o.Volume(i)
		// Parameters make a disk and a volume together, and one error is enough.
		if sharesName := names[volume.Name]; !sharesName || i >= len(spec.Domain.Devices.Disks) || at.Field() != o.Disk(i).Field() {
			names.add(at.Key("name"), "volume", volume.Name)
		}
		if members(volume.VolumeSource) != 1 {
			at.Error("a volume needs exactly one source", "give one")
		}
		if accounts += count(volume.ServiceAccount != nil); accounts > 1 {
			at.Error("a VM may have only one serviceAccount volume", "keep one")
		}
		if volume.Sysprep != nil && members(*volume.Sysprep) != 1 && at.Sound() {
			at.Error("sysprep needs exactly one of configMap and secret", "give one, as {name: ...}")
		}
		checkCloudInit(volume.CloudInitNoCloud, at)
		checkCloudInit((*kubevirtv1.CloudInitNoCloudSource)(volume.CloudInitConfigDrive), at)
	}
}

func checkCloudInit(source *kubevirtv1.CloudInitNoCloudSource, at tree.At) {
	if source == nil {
		return
	}
	sources := func(what, inline, encoded string, inSecret bool) int {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		n := count(inline != "", encoded != "", inSecret)
		switch {
		case err != nil:
			at.Error("the "+what+" is not valid base64", "encode it again, or write it as text")
		case n > 1:
			at.Error("the "+what+" has several sources", "keep one")
		case len(inline)+len(decoded) > MaxInlineCloudInit:
			at.Error(fmt.Sprintf("the %s is over KubeVirt's limit of %d bytes", what, MaxInlineCloudInit), "put it in a Secret")
		}
		return n
	}
	if sources("user data", source.UserData, source.UserDataBase64, source.UserDataSecretRef != nil)+
		sources("network data", source.NetworkData, source.NetworkDataBase64, source.NetworkDataSecretRef != nil) == 0 {
		at.Error("a cloud-init volume needs user data or network data", "add some")
	}
}

func checkCredentials(spec *kubevirtv1.VirtualMachineInstanceSpec, list tree.At) {
	noCloud := slices.ContainsFunc(spec.Volumes, func(v kubevirtv1.Volume) bool { return v.CloudInitNoCloud != nil })
	configDrive := slices.ContainsFunc(spec.Volumes, func(v kubevirtv1.Volume) bool { return v.CloudInitConfigDrive != nil })
	for i, credential := range spec.AccessCredentials {
		at, key, password := list.Index(i), credential.SSHPublicKey, credential.UserPassword
		switch {
		case members(credential) != 1:
			at.Error("a credential needs exactly one of sshPublicKey and userPassword", "give one")
		case password != nil && (members(password.Source) != 1 || members(password.PropagationMethod) != 1),
			key != nil && (members(key.Source) != 1 || members(key.PropagationMethod) != 1):
			at.Error("a credential needs exactly one source and one propagation method", "give one of each")
		case key == nil:
		case key.PropagationMethod.NoCloud != nil && !noCloud, key.PropagationMethod.ConfigDrive != nil && !configDrive:
			at.Error("the propagation method needs a cloud-init volume of its kind", "add one, or use qemuGuestAgent")
		case key.PropagationMethod.QemuGuestAgent != nil && len(key.PropagationMethod.QemuGuestAgent.Users) == 0:
			at.Error("qemuGuestAgent needs users", "list the accounts that get the keys")
		}
	}
}
