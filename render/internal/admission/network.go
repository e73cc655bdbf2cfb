package admission

import (
	"slices"

	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// MasqueradeBridgeMAC belongs to the bridge that KubeVirt makes for NAT.
const MasqueradeBridgeMAC = "02:00:00:00:00:00"

func hasPodNetwork(spec *kubevirtv1.VirtualMachineInstanceSpec) bool {
	if len(spec.Networks) == 0 {
		return ptr.Deref(spec.Domain.Devices.AutoattachPodInterface, true)
	}
	return slices.ContainsFunc(spec.Networks, func(n kubevirtv1.Network) bool { return n.Pod != nil })
}

func checkNetworks(spec *kubevirtv1.VirtualMachineInstanceSpec, o Origin) {
	interfaces := spec.Domain.Devices.Interfaces
	names, defaults := unique{}, 0
	for i, network := range spec.Networks {
		at := o.Network(i)
		names.add(at.Key("name"), "network", network.Name)
		if notOne(network.NetworkSource, at) {
			at.Report(finding.VMNetwork, "a network needs exactly one of pod and multus", "give one")
		}
		if network.Pod != nil || (network.Multus != nil && network.Multus.Default) {
			if defaults++; defaults > 1 {
				at.Report(finding.VMNetwork, "a VM may have only one pod network or default Multus network", "keep one")
			}
		}
		if !slices.ContainsFunc(interfaces,
			func(iface kubevirtv1.Interface) bool { return iface.Name == network.Name }) {
			at.Report(finding.VMNetwork, "no interface is named "+tree.Quote(network.Name), "add one")
		}
	}
	if len(names) < len(spec.Networks) {
		return // which network an interface belongs to is unclear
	}
	names = unique{}
	for i, iface := range interfaces {
		at := o.Interface(i)
		names.add(at.Key("name"), "interface", iface.Name)
		network := slices.IndexFunc(spec.Networks, func(n kubevirtv1.Network) bool { return n.Name == iface.Name })
		if network < 0 {
			at.Report(finding.VMNetwork, "no network is named "+tree.Quote(iface.Name), "add one")
		} else {
			checkInterface(iface, spec.Networks[network], at)
		}
	}
}

func checkInterface(iface kubevirtv1.Interface, network kubevirtv1.Network, at tree.At) {
	switch {
	case members(iface.InterfaceBindingMethod)+count(iface.Binding != nil) > 1:
		at.Report(finding.VMNetwork, "an interface may have only one binding", "keep one")
	case iface.Masquerade != nil && network.Pod == nil:
		at.Key("masquerade").Report(finding.VMNetwork, "masquerade works only on the pod network",
			"use bridge or sriov")
	case iface.SRIOV != nil && network.Multus == nil:
		at.Key("sriov").Report(finding.VMNetwork, "SR-IOV needs a Multus network", "use masquerade or bridge")
	case iface.Masquerade != nil && iface.MacAddress == MasqueradeBridgeMAC:
		at.Report(finding.VMNetwork, "masquerade keeps the address "+MasqueradeBridgeMAC+" for itself",
			"choose another")
	}
	names := unique{}
	for i, port := range iface.Ports {
		names.add(at.Key("ports").Index(i).Key("name"), "port", port.Name)
	}
}
