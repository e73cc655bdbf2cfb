package kube

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/jumpset/jumpset/internal/contract"
)

// decoded has the contents of the ConfigMaps that were read last, by their text. Each pass over a replica reads two.
var decoded = lru.New(500)

func decodeOnce[T any](text string, decode func() (*T, error)) (*T, error) {
	if known, _ := decoded.Get(text); known != nil {
		if value, ok := known.(*T); ok {
			return value, nil
		}
	}
	value, err := decode()
	if err == nil {
		decoded.Add(text, value)
	}
	return value, err
}

// IsReplicaConfig says whether a ConfigMap is a replica's.
func IsReplicaConfig(configMap *corev1.ConfigMap) bool {
	return configMap != nil && configMap.Labels[contract.LabelReplica] == configMap.Name
}

// SpecOf decodes a replica's ConfigMap. The result is shared, and must not be changed.
func SpecOf(configMap *corev1.ConfigMap) (*contract.Replica, error) {
	return decodeOnce(configMap.Data[contract.ReplicaKey], func() (*contract.Replica, error) {
		return contract.DecodeReplica(configMap.Data)
	})
}

// PoolOf is SpecOf for a pool's ConfigMap.
func PoolOf(configMap *corev1.ConfigMap) (*contract.Pool, error) {
	text := configMap.Data[contract.PoolKey]
	return decodeOnce(text, func() (*contract.Pool, error) { return contract.DecodePool(text) })
}
