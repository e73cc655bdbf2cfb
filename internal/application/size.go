// Package application knows how large an Argo CD Application gets. It lists each of
// its objects twice, and hangs once etcd refuses it.
package application

import (
	"github.com/tidwall/gjson"
)

// Limit is the most that etcd stores in one object, unless it was told otherwise.
const Limit = 1536 << 10

// Size is what one object adds to its Application in a first sync, in bytes.
func Size(apiVersion, kind, namespace, name string, object []byte) int {
	const keysAndWords = 215
	size := keysAndWords + 3*len(apiVersion+kind+name) + 2*len(namespace)
	if kind == "Deployment" {
		size += len(`"images":,`) + len(gjson.GetBytes(object, "spec.template.spec.containers.#.image").Raw)
	}
	return size
}
