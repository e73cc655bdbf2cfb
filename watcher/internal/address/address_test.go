package address

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func service(kind corev1.ServiceType, ingress ...corev1.LoadBalancerIngress) *corev1.Service {
	s := &corev1.Service{Spec: corev1.ServiceSpec{
		Type: kind, ClusterIP: "10.96.0.1", IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol},
		Ports: []corev1.ServicePort{{Name: "web", Port: 80, NodePort: 30080}, {Name: "ssh", Port: 22, NodePort: 30022}},
	}}
	s.Status.LoadBalancer.Ingress = ingress
	return s
}

func node(name string, ready corev1.ConditionStatus, internal, external string) *corev1.Node {
	n := &corev1.Node{}
	n.Name, n.Status.Conditions = name, []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	n.Status.Addresses = []corev1.NodeAddress{
		{Type: corev1.NodeHostName, Address: name}, {Type: corev1.NodeInternalIP, Address: internal},
	}
	if external != "" {
		n.Status.Addresses = append(n.Status.Addresses, corev1.NodeAddress{
			Type: corev1.NodeExternalIP, Address: external,
		})
	}
	return n
}

func on(nodes ...*corev1.Node) func() []*corev1.Node { return func() []*corev1.Node { return nodes } }

func TestResolve(t *testing.T) {
	const balancer, nodePort, ready = corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort, corev1.ConditionTrue
	inner, outer := node("inner", ready, "10.0.0.1", ""), node("outer", ready, "10.0.0.2", "192.0.2.2")
	lost := node("lost", corev1.ConditionUnknown, "10.0.0.3", "192.0.2.3")
	dual := node("dual", ready, "10.0.0.4", "2001:db8::4")
	external, v6, headless, portless := service(balancer), service(nodePort), service(""), service("")
	external.Spec.ExternalIPs = []string{"192.0.2.9"}
	v6.Spec.IPFamilies[0] = corev1.IPv6Protocol
	headless.Spec.ClusterIP = "None"
	portless.Spec.Ports = nil

	for name, c := range map[string]struct {
		service       *corev1.Service
		resolver      Resolver
		want, awaited string
	}{
		"ingress IP": {
			service: service(balancer, corev1.LoadBalancerIngress{IP: "192.0.2.1", Hostname: "lb"}),
			want:    "192.0.2.1:22",
		},
		"ingress hostname": {
			service: service(balancer, corev1.LoadBalancerIngress{}, corev1.LoadBalancerIngress{Hostname: "lb"}),
			want:    "lb:22",
		},
		"external IP":          {service: external, want: "192.0.2.9:22"},
		"never the cluster IP": {service: service(balancer), awaited: "no load balancer address"},
		"cluster IP":           {service: service(corev1.ServiceTypeClusterIP), want: "10.96.0.1:22"},
		"headless":             {service: headless, awaited: "no cluster IP"},
		"port not synced":      {service: portless, awaited: "no port ssh"},
		"external address first": {
			service: service(nodePort), resolver: Resolver{Nodes: on(inner, outer)}, want: "192.0.2.2:30022",
		},
		"stays with its node": {
			service:  service(nodePort),
			resolver: Resolver{Node: "inner", Nodes: on(outer, inner)},
			want:     "10.0.0.1:30022",
		},
		"until that is lost": {
			service:  service(nodePort),
			resolver: Resolver{Node: "lost", Nodes: on(lost, inner)},
			want:     "10.0.0.1:30022",
		},
		"IPv6": {service: v6, resolver: Resolver{Nodes: on(outer, dual)}, want: "[2001:db8::4]:30022"},
		"the Service's family": {
			service: service(nodePort), resolver: Resolver{Nodes: on(dual)}, want: "10.0.0.4:30022",
		},
		"no Ready node": {
			service: service(nodePort), resolver: Resolver{Nodes: on(lost)}, awaited: "no Ready node",
		},
		"a host needs no node": {service: service(nodePort), resolver: Resolver{Host: "nat"}, want: "nat:30022"},
		"nor an ingress":       {service: service(balancer), resolver: Resolver{Host: "nat"}, want: "nat:22"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := c.resolver.Resolve(c.service, "ssh")
			if c.awaited != "" {
				assert.ErrorContains(t, err, c.awaited)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, got.String())
		})
	}
}

func TestReplicasSpreadOverNodes(t *testing.T) {
	nodes := on(node("a", corev1.ConditionTrue, "10.0.0.1", ""), node("b", corev1.ConditionTrue, "10.0.0.2", ""))
	chosen := map[string]bool{}
	for i := range 20 {
		got, err := Resolver{Replica: fmt.Sprint("pool-", i), Nodes: nodes}.Resolve(service(corev1.ServiceTypeNodePort),
			"ssh")
		require.NoError(t, err)
		chosen[got.Node] = true
	}
	assert.Len(t, chosen, 2)
}
