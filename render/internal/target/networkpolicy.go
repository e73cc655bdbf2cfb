package target

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// kubeVirtNamespaces are those of its own manifests, of its hyperconverged operator, and of OpenShift.
var kubeVirtNamespaces = []string{"kubevirt", "kubevirt-hyperconverged", "openshift-cnv"}

// NetworkPolicy is none for guests that their Services open to everyone.
func (b *Builder) NetworkPolicy() []spec.Built {
	if !b.pool.Closed() {
		return nil
	}
	peers := []networkingv1.NetworkPolicyPeer{b.virtAPI()}
	for _, text := range b.pool.Params.Service.AllowFrom {
		prefix, _ := netip.ParsePrefix(text) // spec has checked it
		peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: prefix.String()}})
	}
	// CDI's pods have the set's label too, and clone over the network.
	guests := contract.LabelClosed
	if len(b.pool.Params.Service.AllowFrom) > 0 {
		guests = contract.LabelVM
	}
	policy := &networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
		ObjectMeta: b.meta(contract.NetworkPolicyName(b.pool.Name), ""),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{
				MatchLabels: map[string]string{contract.LabelSet: contract.Stem(b.pool.Name)},
				MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: guests, Operator: metav1.LabelSelectorOpExists},
				},
			},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: peers}},
		},
	}
	return []spec.Built{b.edit(spec.Built{Object: policy}, nil)}
}

// virtAPI is where tunnels come from. A pod in any namespace could take its label.
func (b *Builder) virtAPI() networkingv1.NetworkPolicyPeer {
	namespaces := kubeVirtNamespaces
	if given := b.pool.Params.Service.KubeVirtNamespace; given != "" {
		namespaces = []string{given}
	}
	return networkingv1.NetworkPolicyPeer{
		PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{kubevirtv1.AppLabel: "virt-api"}},
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces},
		}},
	}
}

// markClosed puts a VM's guest under the policy, from its next power-on.
func (b *Builder) markClosed(vm *kubevirtv1.VirtualMachine) {
	if b.pool.Closed() {
		closed, instance := map[string]string{contract.LabelClosed: "true"}, &vm.Spec.Template.ObjectMeta
		vm.Labels, instance.Labels = spec.Union(vm.Labels, closed), spec.Union(instance.Labels, closed)
	}
}
