package target

import (
	"crypto/sha256"
	"net"
	"slices"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/render/internal/spec"
)

func (b *Builder) attachNetworks(instance *kubevirtv1.VirtualMachineInstanceSpec, replica spec.Replica) {
	devices := &instance.Domain.Devices
	if len(b.pool.Networks) == 0 {
		devices.AutoattachPodInterface = new(false)
	}
	for _, placed := range b.pool.Networks {
		network := placed.Value
		iface := kubevirtv1.Interface{
			Name: network.Name, Model: network.Model, BootOrder: network.BootOrder, MacAddress: b.mac(replica, network),
			Binding: network.Binding,
			InterfaceBindingMethod: kubevirtv1.InterfaceBindingMethod{
				Bridge: network.Bridge, SRIOV: network.SRIOV, Masquerade: network.Masquerade,
			},
		}
		if network.Pod != nil {
			iface.Ports = b.openPorts()
		}
		devices.Interfaces = append(devices.Interfaces, iface)
		instance.Networks = append(instance.Networks, kubevirtv1.Network{
			Name: network.Name, NetworkSource: kubevirtv1.NetworkSource{Pod: network.Pod, Multus: network.Multus},
		})
	}
}

// mac is never empty. KubeVirt would pick a new address at each power-on, and
// a guest that had recorded the old one would lose its network; kubemacpool
// would write one into a list that Git owns.
func (b *Builder) mac(replica spec.Replica, network spec.Network) string {
	if replica.Index < len(network.MACAddresses) {
		return network.MACAddresses[replica.Index]
	}
	sum := sha256.Sum256([]byte(b.pool.Params.Namespace + "/" + replica.Name + "/" + network.Name))
	sum[0] = sum[0]&^0b01 | 0b10 // unicast, locally administered
	// libvirt keeps addresses that start with fe for its own tap devices.
	sum[0] &= 0x7f
	return net.HardwareAddr(sum[:6]).String()
}

func (b *Builder) openPorts() []kubevirtv1.Port {
	var ports []kubevirtv1.Port
	for _, port := range b.pool.Ports {
		ports = append(ports, kubevirtv1.Port{Name: port.Name, Port: port.Port, Protocol: "TCP"})
	}
	return withProbed(ports, b.pool.Params.ReadinessProbe)
}

// withProbed adds a probe's port, since masquerade forwards none that is missing
// from a list.
func withProbed(ports []kubevirtv1.Port, probe *kubevirtv1.Probe) []kubevirtv1.Port {
	var probed int32
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		probed = probe.HTTPGet.Port.IntVal
	case probe.TCPSocket != nil:
		probed = probe.TCPSocket.Port.IntVal
	}
	isOpen := func(p kubevirtv1.Port) bool { return p.Port == probed && p.Protocol != "UDP" }
	if probed != 0 && len(ports) > 0 && !slices.ContainsFunc(ports, isOpen) {
		ports = append(ports, kubevirtv1.Port{Port: probed, Protocol: "TCP"})
	}
	return ports
}
