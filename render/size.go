package render

import (
	"fmt"
	"slices"

	"github.com/jumpset/jumpset/internal/application"
	"github.com/jumpset/jumpset/internal/code"
)

// noteSize tells of a side that is halfway to what one Application can list, at its largest pool.
func noteSize(objects []Object, pools []*builtPool) {
	for _, side := range []Cluster{Management, Target} {
		var size, count int
		for _, o := range objects {
			if o.On(side) {
				size, count = size+application.Size(o.APIVersion, o.Kind, o.Namespace, o.Name, o.JSON), count+1
			}
		}
		if size < application.Limit/2 || len(pools) == 0 {
			continue
		}
		largest := slices.MaxFunc(pools, func(a, b *builtPool) int { return len(a.replicas) - len(b.replicas) })
		largest.SetAt.Key("spec", "maxReplicas").Report(code.ApplicationSize,
			fmt.Sprintf("the %s cluster's %d objects make an Argo CD Application about %d%% of the size at which its sync hangs",
				side, count, size*100/application.Limit),
			"put further replicas in another path, as a set with another name and the same labels")
	}
}
