package exporterconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// Ties are hashes of what an exporter is useless without: its credentials, its
// policy, its VM and each address. It needs a Secret.
func (c Config) Ties(driversKubeconfig []byte) []string {
	return append(tiesOf(c.Secret), contract.Hash(slices.Concat(driversKubeconfig, []byte(c.vm))))
}

func tiesOf(secret *corev1.Secret) []string {
	return strings.Fields(secret.Annotations[contract.AnnotationTies])
}

// addTies gives each tie the version of the Secret that it was first written over. So an address
// that comes back is a new tie, since a pod may have started with the address in between.
func addTies(secret, published *corev1.Secret, v Values) {
	if published == nil {
		published = &corev1.Secret{}
	}
	parts := [][]byte{
		fmt.Append(slices.Concat(v.CA, secret.Data[contract.PublicKey]), v.Endpoint, v.Token, v.ExitOnLeaseEnd),
	}
	for _, port := range slices.Sorted(maps.Keys(v.Addresses)) {
		parts = append(parts, []byte(port+" "+v.Addresses[port].String()))
	}
	var ties []string
	known := tiesOf(published)
	for _, part := range parts {
		hash := contract.Hash(part) + "@"
		if i := slices.IndexFunc(known, func(tie string) bool { return strings.HasPrefix(tie, hash) }); i >= 0 {
			ties = append(ties, known[i])
		} else {
			ties = append(ties, hash+published.ResourceVersion)
		}
	}
	contract.Annotate(secret, contract.AnnotationTies, strings.Join(ties, " "))
}
