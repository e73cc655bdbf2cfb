package spec

import (
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// Networking is the VM's interfaces and the ways to its ports.
type Networking struct {
	SSHAccess              corev1.ServiceType `json:"sshAccess,omitempty" enum:"Tunnel,NodePort,LoadBalancer" doc:"Makes port 22 the driver ssh, and says how all ports are reached, as service.type does."`
	ForwardPorts           map[string]Port    `json:"forwardPorts,omitempty" doc:"Guest TCP ports by name, each a number or {port, driver}. Each gets a driver of that name."`
	Service                Service            `json:"service,omitempty" doc:"How those ports are reached."`
	Networks               []Network          `json:"networks,omitempty" doc:"Interfaces beside the pod network's. An entry with pod: {} configures that one."`
	AutoattachPodInterface bool               `json:"autoattachPodInterface,omitempty" default:"true" doc:"With false, the VM has only the networks listed. Forwarded ports need the pod network."`
}

// Port is a forwarded guest port.
type Port struct {
	Port   int32  `json:"port" min:"1" max:"65535" doc:"The port in the guest."`
	Driver string `json:"driver,omitempty" doc:"TcpNetwork, Adbd, AdbServer, RootCanal, Netsim, or the path of a Python class that takes host and port. Unless given, a port named adb gets Adbd, or AdbServer if it is 5037; rootcanal and netsim get those drivers, and others TcpNetwork."`
}

// ShorthandFor lets a port be written as its number.
func (Port) ShorthandFor() string { return "port" }

// Tunnel stands where the type of a Service would, for ports that are reached through KubeVirt's API.
const Tunnel corev1.ServiceType = "Tunnel"

// Service describes a VM's Services.
type Service struct {
	Type                     corev1.ServiceType `json:"type,omitempty" enum:"Tunnel,ClusterIP,NodePort,LoadBalancer" doc:"Unless given, sshAccess, or else Tunnel, which lets in only the lease holder and has no Service. A Service is open to clients that hold no lease."`
	KubeVirtNamespace        string             `json:"kubevirtNamespace,omitempty" format:"label" doc:"The namespace of KubeVirt's virt-api, through which tunnels reach a closed guest. Unless given, it is kubevirt, kubevirt-hyperconverged or openshift-cnv."`
	Shared                   bool               `json:"shared,omitempty" default:"false" doc:"One Service for each VM, named <replica>, in place of one for each port."`
	Host                     string             `json:"host,omitempty" format:"host" doc:"The host that exporters dial, in place of the resolved one, for a cluster behind NAT."`
	Labels                   map[string]string  `json:"labels,omitempty" format:"labelValue" doc:"Labels of each Service."`
	Annotations              map[string]string  `json:"annotations,omitempty" doc:"Annotations of each Service, such as a load balancer's address pool. {index} and {replica} stand for each replica's."`
	LoadBalancerSourceRanges []string           `json:"loadBalancerSourceRanges,omitempty" format:"cidr" doc:"The client networks that a load balancer lets in. It needs allowFrom too, since they do not apply to its node port."`
	AllowFrom                []string           `json:"allowFrom,omitempty" format:"cidr" doc:"The only source addresses that reach the pool's guests, apart from tunnels. A load balancer is asked to keep clients' addresses. A NodePort cannot."`
}

// Network is a KubeVirt network and its interface, as one.
type Network struct {
	Name         string                          `json:"name" format:"interface" doc:"The name of the interface in the VM."`
	Multus       *kubevirtv1.MultusNetwork       `json:"multus,omitempty" doc:"A Multus network: {networkName, default}. Give this or pod."`
	Pod          *kubevirtv1.PodNetwork          `json:"pod,omitempty" doc:"The pod network: {}."`
	Bridge       *kubevirtv1.InterfaceBridge     `json:"bridge,omitempty" doc:"Bridge binding: {}. The default on a Multus network."`
	SRIOV        *kubevirtv1.InterfaceSRIOV      `json:"sriov,omitempty" doc:"SR-IOV binding: {}."`
	Masquerade   *kubevirtv1.InterfaceMasquerade `json:"masquerade,omitempty" doc:"NAT binding: {}. The default on the pod network."`
	Binding      *kubevirtv1.PluginBinding       `json:"binding,omitempty" doc:"A binding plugin that the cluster has, in place of those three: {name}."`
	Model        string                          `json:"model,omitempty" enum:"e1000,e1000e,igb,ne2k_pci,pcnet,rtl8139,virtio" doc:"The emulated card."`
	BootOrder    *uint                           `json:"bootOrder,omitempty" min:"1" doc:"Boots from the network, in one order with the disks."`
	MACAddresses []string                        `json:"macAddresses,omitempty" format:"mac" doc:"One for each replica, by index. Unless given, each gets a fixed address made from its names."`
	IPAddresses  []string                        `json:"ipAddresses,omitempty" format:"cidr" doc:"One for each replica, by index, such as 192.0.2.10/24. They reach the guest as cloud-init network data."`
	Gateway      string                          `json:"gateway,omitempty" format:"ip" doc:"With ipAddresses, adds a default route. The pod network's keeps precedence, since Services answer through it."`
	Nameservers  []string                        `json:"nameservers,omitempty" format:"ip" doc:"With ipAddresses, the DNS servers on this network."`
}
