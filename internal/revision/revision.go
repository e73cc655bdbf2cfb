// Package revision tells whether an exporter pod runs with today's config and credentials.
package revision

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/render/contract"
)

// Annotation on a pod is the revision that it was admitted with.
const Annotation = contract.Group + "/config-revision"

// Of identifies all that an exporter reads once, at its start.
func Of(config *corev1.Secret, driversKubeconfig []byte) string {
	return contract.Hash(slices.Concat(config.Data[contract.ConfigKey],
		config.Data[contract.DriversKey], driversKubeconfig))
}
