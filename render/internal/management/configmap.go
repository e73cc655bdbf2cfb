package management

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

func configMap(pool *spec.Pool, replica spec.Replica, secrets []string) *corev1.ConfigMap {
	config := contract.Replica{
		Format: contract.ReplicaFormat, Set: pool.Name, Index: replica.Index, Pool: contract.PoolName(pool.Name),
		Variant: pool.Variant, Quarantined: pool.Quarantined[replica.Index],
		Scaling: contract.Scaling{
			MinReplicas: pool.Set.MinReplicas, MinAvailableReplicas: pool.Set.MinAvailableReplicas,
			ScaleDownCooldown: pool.Set.ScaleDownCooldown, BindingMode: pool.Class.BindingMode,
		},
		Target: contract.Target{
			CredentialsSecret: pool.Credentials(), Namespace: pool.Params.Namespace, VirtualMachine: replica.Name,
			Secrets: secrets, Host: pool.Params.Service.Host,
		},
		CABundle:       (*contract.ConfigMapKey)(pool.Class.CABundleConfigMapRef),
		ExitOnLeaseEnd: pool.Set.RecycleStrategy == contract.ExitAndReplace,
		Drivers:        drivers(pool, replica),
	}
	if pool.Params.SSH.KeyPerLease {
		config.Target.KeySecret = contract.KeySecretName(replica.Name)
	}
	if hooks := pool.Params.Exporter.Hooks; hooks != (spec.Hooks{}) {
		config.Hooks = canonical.Object(hooks)
	}
	for _, port := range pool.Ports {
		if pool.HasServices() {
			config.Ports = append(config.Ports, contract.Port{
				Name: port.Name, Service: pool.ServiceName(replica, port), Driver: port.Driver,
				Config: machine{pool, replica}.portArguments(port),
			})
		}
	}
	data, err := config.Encode()
	if err != nil {
		panic(err) // its only raw JSON comes from canonical
	}
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: pool.Meta(pool.Namespace, replica.Name, replica.Name),
		Data:       data,
	}
}
