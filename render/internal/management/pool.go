package management

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/roster"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// Pool returns the ConfigMap that lists a pool's replicas. It is the one object
// that scaling changes. No patch applies to it, since those for ConfigMaps were
// written for a replica's.
func Pool(pool *spec.Pool) spec.Object {
	listed := roster.Pool{Format: roster.Format, Replicas: []roster.Range{{First: 0, Last: pool.Replicas - 1}}}
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: pool.Meta(pool.Namespace, roster.Name(pool.Name), ""),
		Data:       listed.Encode(),
	}
}
