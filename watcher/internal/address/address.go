// Package address works out where a Service's port can be reached. It is pure,
// and knows nothing of leases or of an exporter's config.
package address

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	netutils "k8s.io/utils/net"

	"github.com/jumpset/jumpset/internal/contract"
)

// Address is where a port is reached.
type Address struct {
	Host string
	Port int32
	// Node is the node that Host belongs to, for a node port.
	Node string
}

func (a Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port))) }

// Resolver resolves the ports of one replica.
type Resolver struct {
	// Replica spreads replicas over the nodes.
	Replica string
	// Host, if set, replaces every host.
	Host string
	// Node is kept for as long as it is Ready.
	Node string
	// Nodes is called only for a node port without Host.
	Nodes func() []*corev1.Node
}

// Resolve returns the address of a Service's port, or what it waits for.
func (r Resolver) Resolve(service *corev1.Service, portName string) (Address, error) {
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == portName })
	if i < 0 {
		return Address{}, fmt.Errorf("has no port %s yet; sync the target Application", portName)
	}
	port := service.Spec.Ports[i]
	switch service.Spec.Type {
	case corev1.ServiceTypeLoadBalancer:
		if host := cmp.Or(r.Host, externalHost(service)); host != "" {
			return Address{Host: host, Port: port.Port}, nil
		}
		return Address{}, fmt.Errorf(
			"has no load balancer address; if the target has no load balancer for port %d, use NodePort",
			port.Port)
	case corev1.ServiceTypeNodePort:
		if r.Host != "" {
			return Address{Host: r.Host, Port: port.NodePort}, nil
		}
		return r.onNode(service, port.NodePort)
	default:
		if host := cmp.Or(r.Host, service.Spec.ClusterIP); host != "" && host != corev1.ClusterIPNone {
			return Address{Host: host, Port: port.Port}, nil
		}
		return Address{}, fmt.Errorf("has no cluster IP for port %d; give it one, or set service.host", port.Port)
	}
}

func externalHost(service *corev1.Service) string {
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if host := cmp.Or(ingress.IP, ingress.Hostname); host != "" {
			return host
		}
	}
	return cmp.Or(service.Spec.ExternalIPs...)
}

func (r Resolver) onNode(service *corev1.Service, port int32) (Address, error) {
	var best Address
	var bestRank string
	for _, node := range r.Nodes() {
		host, preference := nodeHost(node, service.Spec.IPFamilies)
		if host == "" || !ready(node) {
			continue
		}
		found := Address{Host: host, Port: port, Node: node.Name}
		if node.Name == r.Node {
			return found, nil
		}
		// By hash, so that the loss of one node moves only its share of the pool.
		rank := fmt.Sprint(preference, node.Spec.Unschedulable, contract.Hash([]byte(r.Replica+"/"+node.Name)))
		if bestRank == "" || rank < bestRank {
			best, bestRank = found, rank
		}
	}
	if bestRank == "" {
		return best, fmt.Errorf(
			"has node port %d, but no Ready node has an address; check the target's nodes, or set service.host", port)
	}
	return best, nil
}

// nodeHost returns a node's best address, with a preference that is lower for a
// better one: in a family that the Service has, then external before internal.
func nodeHost(node *corev1.Node, families []corev1.IPFamily) (host string, preference int) {
	for _, address := range node.Status.Addresses {
		rank := slices.Index([]corev1.NodeAddressType{corev1.NodeExternalIP, corev1.NodeInternalIP}, address.Type)
		if rank < 0 {
			continue
		}
		if !slices.Contains(families, corev1.IPFamily("IPv"+netutils.IPFamilyOfString(address.Address))) {
			rank += 2
		}
		if host == "" || rank < preference {
			host, preference = address.Address, rank
		}
	}
	return host, preference
}

func ready(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
