package management

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// Pool returns the ConfigMap that has a pool's replicas and policy. It is the one object
// that scaling changes. No patch applies to it, since those for ConfigMaps were
// written for a replica's.
func Pool(pool *spec.Pool, needs []contract.Need) spec.Object {
	roster := pool.Roster
	roster.Needs = needs
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: pool.Meta(pool.Namespace, contract.PoolName(pool.Name), ""),
		Data:       roster.Encode(),
	}
}
