// Package identity finds what must be unique to a VM or a Service, and is not. It
// looks at finished objects, so that patches count, and knows nothing of how
// they are made.
package identity

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// Identity is something that only one replica on a cluster should have.
type Identity struct {
	*kind
	// value is what users wrote, and scope is where it must be unique.
	value, scope string
}

type kind struct {
	code finding.Code
	noun string
	// field is the word to look for in the input.
	field string
}

var (
	lanMAC   = &kind{finding.SharedAddress, "MAC address", "macAddress"}
	podMAC   = &kind{finding.SharedIdentity, "MAC address", "macAddress"}
	uuid     = &kind{finding.SharedIdentity, "firmware UUID", "uuid"}
	serial   = &kind{finding.SharedIdentity, "firmware serial", "serial"}
	guestIP  = &kind{finding.SharedAddress, "address", "networkData"}
	publicIP = &kind{finding.SharedAddress, "address", "IP"}
	nodePort = &kind{finding.SharedNodePort, "node port", "nodePort"}
	// anyNodePort is one that Kubernetes will choose.
	anyNodePort = &kind{}
)

// Of returns the identities of one replica's objects.
func Of(objects []spec.Built) (all []Identity) {
	for _, object := range objects {
		switch o := object.Object.(type) {
		case *kubevirtv1.VirtualMachine:
			all = append(all, ofMachine(o)...)
		case *corev1.Service:
			all = append(all, ofService(o)...)
		}
	}
	return all
}

func ofMachine(vm *kubevirtv1.VirtualMachine) (all []Identity) {
	instance := &vm.Spec.Template.Spec
	if firmware := instance.Domain.Firmware; firmware != nil {
		all = append(all, Identity{kind: uuid, value: strings.ToLower(string(firmware.UUID))},
			Identity{kind: serial, value: firmware.Serial})
	}
	lans, attachments := map[string]string{}, ""
	for _, network := range instance.Networks {
		if network.Multus != nil {
			lans[network.Name] = spec.NetworkAttachment(network.Multus, vm.Namespace)
			attachments += " " + lans[network.Name]
		}
	}
	for _, iface := range instance.Domain.Devices.Interfaces {
		mac, _ := net.ParseMAC(iface.MacAddress) // empty if there is none
		if lan := lans[iface.Name]; lan != "" {
			all = append(all, Identity{lanMAC, mac.String(), lan})
		} else {
			all = append(all, Identity{kind: podMAC, value: mac.String()})
		}
	}
	for _, volume := range instance.Volumes {
		if volume.CloudInitNoCloud != nil && attachments != "" {
			for _, address := range staticAddresses(volume.CloudInitNoCloud.NetworkData) {
				all = append(all, Identity{guestIP, address, attachments})
			}
		}
	}
	return slices.DeleteFunc(all, func(i Identity) bool { return i.value == "" })
}

var (
	// cardAddress matches in both versions of network data. A route's destination
	// has another key, and a name server no prefix length.
	cardAddress = regexp.MustCompile(`address(?:es)?"?:[\s"'\[-]*([\da-fA-F.:]+)/\d`)
	// masqueraded are the addresses that every guest behind NAT has.
	masqueraded = []string{"10.0.2.2", "fd10:0:2::2"}
)

func staticAddresses(networkData string) (addresses []string) {
	for _, match := range cardAddress.FindAllStringSubmatch(networkData, -1) {
		if !slices.Contains(masqueraded, match[1]) {
			addresses = append(addresses, match[1])
		}
	}
	return addresses
}

// addressAnnotations are how MetalLB, kube-vip and Cilium are asked for an address.
var addressAnnotations = []string{
	"metallb.io/loadBalancerIPs", "metallb.universe.tf/loadBalancerIPs", "kube-vip.io/loadbalancerIPs",
	"lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips",
}

func ofService(service *corev1.Service) (all []Identity) {
	balanced := service.Spec.Type == corev1.ServiceTypeLoadBalancer
	addresses := strings.Join(service.Spec.ExternalIPs, ",")
	if balanced {
		addresses += "," + service.Spec.LoadBalancerIP
		for _, key := range addressAnnotations {
			addresses += "," + service.Annotations[key]
		}
	}
	for _, port := range service.Spec.Ports {
		for address := range strings.FieldsSeq(strings.ReplaceAll(addresses, ",", " ")) {
			if address != "0.0.0.0" { // kube-vip's way to ask for DHCP
				all = append(all, Identity{publicIP, address, fmt.Sprint(port.Port, port.Protocol)})
			}
		}
		if port.NodePort != 0 {
			all = append(all, Identity{kind: nodePort, value: strconv.Itoa(int(port.NodePort))})
		} else if service.Spec.Type == corev1.ServiceTypeNodePort ||
			(balanced && ptr.Deref(service.Spec.AllocateLoadBalancerNodePorts, true)) {
			all = append(all, Identity{kind: anyNodePort})
		}
	}
	return all
}
