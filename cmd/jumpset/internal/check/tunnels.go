package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
)

// checkTunnels sees that each pool's NetworkPolicy lets in the namespace that virt-api runs in.
func (r *run) checkTunnels(c remote.Cluster, kubeVirtNamespace string) {
	var policies networkingv1.NetworkPolicyList
	if err := c.List(r.ctx, &policies, client.InNamespace(c.Namespace),
		client.HasLabels{contract.LabelSet}); err != nil {
		r.add("tunnel", c.Namespace, unread(err))
		return
	}
	isKubeVirt := func(peer networkingv1.NetworkPolicyPeer) bool {
		selector, err := metav1.LabelSelectorAsSelector(peer.NamespaceSelector)
		return err == nil && selector.Matches(labels.Set{corev1.LabelMetadataName: kubeVirtNamespace})
	}
	for _, policy := range policies.Items {
		pool, ours := contract.SetOf(&policy, r.Management.Namespace)
		v := fail("set the parameter service.kubevirtNamespace to "+kubeVirtNamespace,
			"its NetworkPolicy keeps out KubeVirt's virt-api, so no tunnel reaches a guest")
		if slices.ContainsFunc(policy.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool {
			return slices.ContainsFunc(rule.From, isKubeVirt)
		}) {
			v = verdict{}
		}
		if ours {
			r.add("tunnel", pool, v)
		}
	}
}
