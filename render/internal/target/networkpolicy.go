package target

import (
	"net/netip"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// NetworkPolicy is none without service.allowFrom.
func (b *Builder) NetworkPolicy() []spec.Built {
	var peers []networkingv1.NetworkPolicyPeer
	for _, text := range b.pool.Params.Service.AllowFrom {
		prefix, _ := netip.ParsePrefix(text) // spec has checked it
		peers = append(peers, networkingv1.NetworkPolicyPeer{
			IPBlock: &networkingv1.IPBlock{CIDR: prefix.String()},
		})
	}
	if peers == nil {
		return nil
	}
	stem := contract.Stem(b.pool.Name)
	policy := &networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
		ObjectMeta: b.meta("jumpset-guests."+stem, ""),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{
				MatchLabels: map[string]string{contract.LabelSet: stem},
				// CDI's pods have the set's label too, and clone over the network.
				MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: contract.LabelVM, Operator: metav1.LabelSelectorOpExists},
				},
			},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: peers}},
		},
	}
	return []spec.Built{b.edit(spec.Built{Object: policy}, nil)}
}
