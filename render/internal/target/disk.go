package target

import (
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

func (b *Builder) attachDisks(vm *kubevirtv1.VirtualMachine, replica spec.Replica) {
	for _, placed := range b.pool.Disks {
		disk := placed.Value
		source := kubevirtv1.VolumeSource{
			ContainerDisk: disk.ContainerDisk, EmptyDisk: disk.EmptyDisk,
			ConfigMap: disk.ConfigMap, Secret: disk.Secret,
		}
		if disk.Managed() {
			name := contract.DiskName(replica.Name, disk.Name)
			source.DataVolume = &kubevirtv1.DataVolumeSource{Name: name, Hotpluggable: disk.Hotpluggable}
			vm.Spec.DataVolumeTemplates = append(vm.Spec.DataVolumeTemplates, b.template(name, replica, disk))
		}
		if claim := disk.PersistentVolumeClaim; claim != nil {
			source.PersistentVolumeClaim = &kubevirtv1.PersistentVolumeClaimVolumeSource{
				PersistentVolumeClaimVolumeSource: corev1.PersistentVolumeClaimVolumeSource{
					ClaimName: replica.Expand(claim.ClaimName), ReadOnly: claim.ReadOnly,
				},
				Hotpluggable: disk.Hotpluggable,
			}
		}
		b.attach(&vm.Spec.Template.Spec, disk, source)
	}
}

func (b *Builder) attach(
	instance *kubevirtv1.VirtualMachineInstanceSpec, disk spec.Disk, source kubevirtv1.VolumeSource,
) {
	device := kubevirtv1.Disk{Name: disk.Name, BootOrder: disk.BootOrder, Serial: disk.Serial}
	if disk.Device == "cdrom" {
		device.CDRom = &kubevirtv1.CDRomTarget{Bus: b.bus(disk)}
	} else {
		readOnly := disk.PersistentVolumeClaim != nil && disk.PersistentVolumeClaim.ReadOnly
		device.Disk = &kubevirtv1.DiskTarget{Bus: b.bus(disk), ReadOnly: readOnly}
	}
	instance.Domain.Devices.Disks = append(instance.Domain.Devices.Disks, device)
	instance.Volumes = append(instance.Volumes, kubevirtv1.Volume{Name: disk.Name, VolumeSource: source})
}

// bus is empty where a preference is to choose.
func (b *Builder) bus(disk spec.Disk) kubevirtv1.DiskBus {
	params := &b.pool.Params
	switch cdrom := disk.Device == "cdrom"; {
	case disk.Bus != "":
		return disk.Bus
	case cdrom && (params.Architecture == "" || params.Architecture == "amd64"):
		return kubevirtv1.DiskBusSATA
	case cdrom || disk.Hotpluggable:
		return kubevirtv1.DiskBusSCSI
	case params.Preference != nil && (disk.PersistentVolumeClaim == nil || !disk.PersistentVolumeClaim.ReadOnly):
		return ""
	default:
		return kubevirtv1.DiskBusVirtio
	}
}
