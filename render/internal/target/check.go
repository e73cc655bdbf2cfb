package target

import (
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Check reports, at the user's parameters, whatever the target cluster would
// refuse in a pool. Replicas differ only in names and addresses, which spec has
// checked, so the first stands for all.
func Check(pool *spec.Pool) {
	b := New(pool, func(object spec.Built, _ *spec.Replica) spec.Built { return object }, nil)
	b.check()
	if baker := b.baker(); baker != nil && len(pool.BuilderDisks) > 0 {
		baker.check()
	}
}

func (b *Builder) check() {
	pool := b.pool
	at, replica := pool.ParamsAt, pool.First()
	vm := b.virtualMachine(replica, b.guest(replica))

	var managed []tree.At
	for _, disk := range pool.Disks {
		if disk.Value.Managed() {
			managed = append(managed, disk.At)
		}
		if _, shared := b.imageOf[disk.Value.Name]; shared && disk.Value.Managed() {
			admission.DataVolume(new(volumeSpec(disk.Value.Volume)), disk.At)
		}
	}
	disk := func(i int) tree.At {
		switch {
		case i < len(pool.Disks):
			return pool.Disks[i].At
		case vm.Spec.Template.Spec.Volumes[i].Sysprep != nil:
			return at.Key("sysprep")
		default:
			return at.Key("cloudInit")
		}
	}
	network := func(i int) tree.At { return pool.Networks[i].At }
	admission.VirtualMachine(vm, admission.Origin{
		Spec: at, Domain: at, Devices: at, Labels: at.Key("labels"), Memory: pool.MemoryAt,
		Disk: disk, Volume: disk, Interface: network, Network: network,
		Template: func(i int) tree.At { return managed[i] },
	})
	for _, service := range b.services(replica) {
		admission.Service(&service.Spec, at.Key("service"))
	}
}
