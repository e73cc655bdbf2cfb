package management

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/roster"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

func configMap(pool *spec.Pool, replica spec.Replica, secrets []string) *corev1.ConfigMap {
	config := contract.Replica{
		Format: contract.Format, Set: pool.Name, Index: replica.Index, Pool: roster.Name(pool.Name),
		Quarantined: pool.Quarantined[replica.Index],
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
	if hooks := pool.Params.Exporter.Hooks; hooks != (spec.Hooks{}) {
		config.Hooks = canonical.Object(hooks)
	}
	for _, port := range pool.Ports {
		config.Ports = append(config.Ports, contract.Port{
			Name: port.Name, Service: pool.ServiceName(replica, port), Driver: port.Driver,
		})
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

// machineConfig tells a KubeVirt driver which VM is its own.
type machineConfig struct {
	Kubeconfig string `json:"kubeconfig"`
	Namespace  string `json:"namespace"`
	VMName     string `json:"vm_name"`
}

func drivers(pool *spec.Pool, replica spec.Replica) map[string]contract.Driver {
	machine := canonical.Object(machineConfig{
		Kubeconfig: contract.KubeconfigDir + "/" + contract.KubeconfigKey,
		Namespace:  pool.Params.Namespace, VMName: replica.Name,
	})
	all := map[string]contract.Driver{}
	for name, class := range spec.MachineDrivers {
		all[name] = contract.Driver{Type: class, Config: machine}
	}
	for _, driver := range pool.Set.Template.Spec.Drivers {
		all[driver.Name] = instance(driver.Instance, machine)
	}
	return all
}

func instance(given spec.Instance, machine json.RawMessage) contract.Driver {
	layers := []json.RawMessage{given.Config}
	if strings.HasPrefix(given.Type, spec.KubeVirtDriverPrefix) {
		layers = []json.RawMessage{machine, given.Config}
	}
	driver := contract.Driver{
		Type: given.Type, Ref: given.Ref, Config: arguments(layers), Children: map[string]contract.Driver{},
	}
	for name, child := range given.Children {
		driver.Children[name] = instance(child, machine)
	}
	return driver
}

// arguments joins JSON objects. It returns nil for none, since Jumpstarter reads
// a driver with an empty config as no driver at all.
func arguments(layers []json.RawMessage) json.RawMessage {
	joined := map[string]json.RawMessage{}
	for _, layer := range layers {
		_ = json.Unmarshal(layer, &joined) // absent, or else spec has seen that it is an object
	}
	if len(joined) == 0 {
		return nil
	}
	data, _ := json.Marshal(joined) // raw JSON that has just been parsed
	return canonical.Sorted(data)
}
