package target

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

func (b *Builder) services(replica spec.Replica) []*corev1.Service {
	if !b.pool.HasServices() {
		return nil
	}
	var services []*corev1.Service
	for _, port := range b.pool.Ports {
		if len(services) == 0 || !b.pool.Params.Service.Shared {
			services = append(services, b.service(b.pool.ServiceName(replica, port), replica))
		}
		last := &services[len(services)-1].Spec
		last.Ports = append(last.Ports, corev1.ServicePort{
			Name: port.Name, Port: port.Port, TargetPort: intstr.FromInt32(port.Port), Protocol: corev1.ProtocolTCP,
		})
	}
	return services
}

// service has no owner: Argo CD never prunes an owned object, so a port that
// was removed from Git would stay open.
func (b *Builder) service(name string, replica spec.Replica) *corev1.Service {
	params := b.pool.Params.Service
	meta := b.meta(name, replica.Name)
	meta.Labels = spec.Union(params.Labels, meta.Labels)
	meta.Annotations = spec.Union(replica.ExpandValues(params.Annotations), meta.Annotations)
	var traffic corev1.ServiceExternalTrafficPolicy
	// Otherwise the policy would see a node's address. A node port must answer on every node.
	if len(params.AllowFrom) > 0 && b.pool.ServiceType == corev1.ServiceTypeLoadBalancer {
		traffic = corev1.ServiceExternalTrafficPolicyLocal
	}
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: meta,
		Spec: corev1.ServiceSpec{
			Type:                     b.pool.ServiceType,
			Selector:                 map[string]string{contract.LabelVM: replica.Name},
			LoadBalancerSourceRanges: params.LoadBalancerSourceRanges,
			ExternalTrafficPolicy:    traffic,
			// A guest whose probed service is down must stay reachable on its other ports.
			PublishNotReadyAddresses: true,
		},
	}
}
