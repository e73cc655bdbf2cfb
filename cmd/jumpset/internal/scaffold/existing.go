package scaffold

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/render"
)

// Adopt fills in what an AppProject and its Applications must know of a path that renders.
func (p *Pool) Adopt(result render.Result) {
	p.Existing, p.Namespace, p.TargetNamespace = true, result.Pools[0].Namespace, result.Pools[0].TargetNamespace
	include := func(applies bool, list *[]string, namespace, first string) {
		if applies && namespace != first && !slices.Contains(*list, namespace) {
			*list = append(*list, namespace)
		}
	}
	for _, object := range result.Objects {
		kind := metav1.GroupKind{Group: object.Group(), Kind: object.Kind}
		if object.Namespace != "" {
			include(object.On(render.Management), &p.MoreManagement, object.Namespace, p.Namespace)
			include(object.On(render.Target), &p.MoreTarget, object.Namespace, p.TargetNamespace)
		} else if !slices.Contains(p.ClusterKinds, kind) {
			p.ClusterKinds = append(p.ClusterKinds, kind)
		}
	}
}
