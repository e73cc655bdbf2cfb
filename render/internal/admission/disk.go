package admission

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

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
			at.Report(finding.VMDisk, "disk, cdrom and lun exclude each other", "keep one")
		}
		checkBus(disk, at)
		volume := slices.IndexFunc(spec.Volumes, func(v kubevirtv1.Volume) bool { return v.Name == disk.Name })
		if volume >= 0 {
			checkPairing(disk, spec.Volumes[volume], at)
		} else if disk.CDRom == nil { // a drive may be empty
			at.Report(finding.VMDisk, "no volume is named "+tree.Quote(disk.Name), "add one")
		}
	}
}

const maxSCSISerial = 36

func checkBus(disk kubevirtv1.Disk, at tree.At) {
	bus := busOf(disk)
	notVirtio := bus != "" && bus != kubevirtv1.DiskBusVirtio
	switch {
	case disk.CDRom != nil && bus == kubevirtv1.DiskBusVirtio:
		at.Key("bus").Report(finding.VMDisk, "a cdrom cannot be on the virtio bus", "use sata or scsi")
	case disk.Disk != nil && disk.Disk.ReadOnly && bus == kubevirtv1.DiskBusSATA:
		at.Key("bus").Report(finding.VMDisk, "a read-only hard disk cannot be on the sata bus",
			"use virtio or scsi, or make it a cdrom")
	case bus == kubevirtv1.DiskBusSCSI && len(disk.Serial) > maxSCSISerial:
		at.Key("serial").Report(finding.VMDisk,
			fmt.Sprintf("QEMU starts no VM with a SCSI disk whose serial is over %d characters", maxSCSISerial), "shorten it")
	case notVirtio && (ptr.Deref(disk.DedicatedIOThread, false) || (disk.Disk != nil && disk.Disk.PciAddress != "")):
		at.Key("bus").Report(finding.VMDisk, "dedicatedIOThread and pciAddress need the virtio bus", "use virtio")
	}
}

func checkPairing(disk kubevirtv1.Disk, volume kubevirtv1.Volume, at tree.At) {
	claim, data := volume.PersistentVolumeClaim, volume.DataVolume
	if disk.LUN != nil && claim == nil && data == nil {
		at.Report(finding.VMDisk, "a lun needs a PersistentVolumeClaim or a DataVolume", "make it a disk")
	}
	hotpluggable := (claim != nil && claim.Hotpluggable) || (data != nil && data.Hotpluggable)
	bus := busOf(disk)
	if hotpluggable && disk.CDRom == nil && bus != kubevirtv1.DiskBusSCSI &&
		(bus != kubevirtv1.DiskBusVirtio || disk.LUN != nil) {
		at.Key("bus").Report(finding.VMDisk, "a hotpluggable disk must be on scsi or virtio, and a lun on scsi",
			"use scsi")
	}
}

func checkBootOrder(devices *kubevirtv1.Devices, o Origin) {
	taken := map[uint]string{}
	check := func(at tree.At, name string, order *uint) {
		if order == nil {
			return
		}
		if other, ok := taken[*order]; ok {
			at.Key("bootOrder").Report(finding.VMDisk, fmt.Sprintf("%s has bootOrder %d too", other, *order),
				"give each disk and interface its own")
		}
		if len(taken) == 0 && len(devices.Disks) > 0 && devices.Disks[0].Name == contract.RootDisk &&
			devices.Disks[0].BootOrder == nil {
			at.Key("bootOrder").Report(finding.RootNeverBoots,
				"the root disk has no bootOrder, so the VM will never boot from it", "set storage.bootOrder too")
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
		sharesName := names[volume.Name]
		if !sharesName || i >= len(spec.Domain.Devices.Disks) || at.Field() != o.Disk(i).Field() {
			names.add(at.Key("name"), "volume", volume.Name)
		}
		if notOne(volume.VolumeSource, at) {
			at.Report(finding.VMDisk, "a volume needs exactly one source", "give one")
		}
		if accounts += count(volume.ServiceAccount != nil); accounts > 1 {
			at.Report(finding.VMDisk, "a VM may have only one serviceAccount volume", "keep one")
		}
		if volume.Sysprep != nil && notOne(*volume.Sysprep, at) {
			at.Report(finding.VMDisk, "sysprep needs exactly one of configMap and secret", "give one, as {name: ...}")
		}
		checkCloudInit(volume.CloudInitNoCloud, at)
		checkCloudInit((*kubevirtv1.CloudInitNoCloudSource)(volume.CloudInitConfigDrive), at)
		// Only a patched VM has these places. Parameters are checked where they are written.
		noCloud, drive := at.Key("cloudInitNoCloud", "networkData"), at.Key("cloudInitConfigDrive", "networkData")
		NetworkData(noCloud, noCloud.Node().Value())
		ConfigDriveNetworkData(drive, drive.Node().Value())
	}
}
