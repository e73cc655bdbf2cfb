package render

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/finding"
)

// ApplicationLimit is the most that etcd stores in one object, unless it was told otherwise.
// An Argo CD Application lists each of its objects twice, and hangs once etcd refuses it.
const ApplicationLimit = 1536 << 10

// ApplicationSize is what one object adds to its Application in a first sync, in bytes.
func ApplicationSize(apiVersion, kind, namespace, name string, object []byte) int {
	const keysAndWords = 215
	size := keysAndWords + 3*len(apiVersion+kind+name) + 2*len(namespace)
	if kind == "Deployment" {
		size += len(`"images":,`) + len(gjson.GetBytes(object, "spec.template.spec.containers.#.image").Raw)
	}
	return size
}

// noteSize tells of a side that is halfway to what one Application can list, at its largest pool.
func noteSize(objects []Object, pools []*builtPool) {
	for _, side := range []Cluster{Management, Target} {
		var size, count int
		for _, o := range objects {
			if o.On(side) {
				size, count = size+ApplicationSize(o.APIVersion, o.Kind, o.Namespace, o.Name, o.JSON), count+1
			}
		}
		if size < ApplicationLimit/2 || len(pools) == 0 {
			continue
		}
		largest := slices.MaxFunc(pools, func(a, b *builtPool) int { return len(a.replicas) - len(b.replicas) })
		largest.SetAt.Key("spec", "maxReplicas").Report(finding.ApplicationSize,
			fmt.Sprintf("the %s cluster's %d objects make an Argo CD Application about %d%% of the size at which its sync hangs",
				side, count, size*100/ApplicationLimit),
			"put further replicas in another path, as a set with another name and the same labels")
	}
}
