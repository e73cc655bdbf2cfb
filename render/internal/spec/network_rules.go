package spec

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// IsDefault reports whether Services reach the VM through this network.
func (n Network) IsDefault() bool { return n.Pod != nil || (n.Multus != nil && n.Multus.Default) }

// PodNetwork is the one that a VM has unless it says otherwise.
func PodNetwork() Network {
	return Network{Name: "default", Pod: &kubevirtv1.PodNetwork{}, Masquerade: &kubevirtv1.InterfaceMasquerade{}}
}

func (p *Pool) resolveNetworks() {
	for i, network := range p.Params.Networks {
		at := p.ParamsAt.Key("networks").Index(i)
		p.resolveAddresses(at, &network)
		if exactlyOne(at, "multus", "pod") &&
			atMostOne(at.Key("bridge"), at.Key("sriov"), at.Key("masquerade"), at.Key("binding")) && at.Sound() {
			defaultBinding(&network)
			p.Networks = append(p.Networks, Placed[Network]{network, at})
		}
	}
	first := Placed[Network]{
		Value: PodNetwork(),
		At:    p.ParamsAt.Key("autoattachPodInterface"),
	}
	// The default network goes first, so that it is the guest's first card.
	if i := slices.IndexFunc(p.Networks, func(n Placed[Network]) bool { return n.Value.IsDefault() }); i >= 0 {
		first = p.Networks[i]
		p.Networks = slices.Delete(p.Networks, i, i+1)
	} else if !p.Params.AutoattachPodInterface {
		return
	}
	p.Networks = slices.Insert(p.Networks, 0, first)
}

func defaultBinding(network *Network) {
	switch {
	case network.Bridge != nil, network.SRIOV != nil, network.Masquerade != nil, network.Binding != nil:
	case network.Pod != nil:
		network.Masquerade = &kubevirtv1.InterfaceMasquerade{}
	default:
		network.Bridge = &kubevirtv1.InterfaceBridge{}
	}
}

func (p *Pool) resolveAddresses(at tree.At, network *Network) {
	p.checkOneEach(at.Key("macAddresses"), network.MACAddresses)
	p.checkOneEach(at.Key("ipAddresses"), network.IPAddresses)
	for i, text := range network.MACAddresses {
		if mac, err := net.ParseMAC(text); err == nil {
			network.MACAddresses[i] = mac.String()
		}
		if network.MACAddresses[i] == admission.MasqueradeBridgeMAC {
			at.Key("macAddresses").Index(i).Reject(finding.Reserved, "KubeVirt keeps this address for itself",
				"choose another")
		}
	}
	if len(network.IPAddresses) == 0 {
		for _, key := range []string{"gateway", "nameservers"} {
			overruled(at.Key(key), at, "without ipAddresses", "add those, or remove it")
		}
		return
	}
	if network.Pod != nil {
		at.Key("ipAddresses").Report(finding.Conflict, "the cluster assigns addresses on the pod network",
			"use them on a multus network")
	}
	gateway, _ := netip.ParseAddr(network.Gateway)
	for i, text := range network.IPAddresses {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			continue
		}
		network.IPAddresses[i] = prefix.String()
		if gateway.IsValid() && !gateway.IsLinkLocalUnicast() &&
			(!prefix.Contains(gateway) || prefix.Addr() == gateway) {
			at.Key("ipAddresses").Index(i).Report(finding.Conflict,
				fmt.Sprintf("the gateway %s is not another host on the network %s", gateway, prefix.Masked()),
				"correct the address, its prefix length or the gateway")
		}
	}
}

func (p *Pool) checkOneEach(at tree.At, addresses []string) {
	if last := p.lastReplica().Index; len(addresses) > 0 && len(addresses) <= last {
		at.Report(finding.MissingField,
			fmt.Sprintf("lists %d addresses, and set %s has %d replicas", len(addresses), p.Name, last+1),
			"add one for each replica, by index")
	}
}

// Addresses finds fixed addresses that two replicas would share, over all the
// pools of a run. The zero value is not ready for use.
type Addresses map[string]string

// Claim takes the addresses that a pool's replicas use.
func (taken Addresses) Claim(p *Pool) {
	for _, placed := range p.Networks {
		network := placed.Value
		for _, i := range p.Indexes {
			if i < len(network.MACAddresses) {
				taken.claim(placed.At.Key("macAddresses").Index(i), network.MACAddresses[i], p.Replica(i))
			}
			if i >= len(network.IPAddresses) || network.Multus == nil {
				continue
			}
			if prefix, err := netip.ParsePrefix(network.IPAddresses[i]); err == nil {
				attachment := NetworkAttachment(network.Multus, p.Params.Namespace)
				taken.claim(placed.At.Key("ipAddresses").Index(i),
					prefix.Addr().String()+" on "+attachment, p.Replica(i))
			}
		}
	}
}

// NetworkAttachment is the namespace/name of a network that a VM in a namespace names.
func NetworkAttachment(network *kubevirtv1.MultusNetwork, namespace string) string {
	if strings.Contains(network.NetworkName, "/") {
		return network.NetworkName
	}
	return namespace + "/" + network.NetworkName
}

func (taken Addresses) claim(at tree.At, address string, replica Replica) {
	if other, ok := taken[address]; ok {
		at.Report(finding.Duplicate,
			fmt.Sprintf("%s and %s would both have the address %s", other, replica.Name, address),
			"give each replica its own; sets that share a class need their own networks")
	}
	taken[address] = replica.Name
}
