package render

import (
	"slices"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// checkBackends reports a route to a pool's Service that does not go where that Service goes, or has none to go to.
func checkBackends(all []passed, pools []*builtPool) {
	for _, route := range all {
		for _, name := range refs.Backends(route.Kind, route.JSON) {
			if isTunnelled(name, pools) &&
				!slices.ContainsFunc(all, func(p passed) bool { return p.Kind == "Service" && p.Name == name }) {
				at, _ := route.at.Key("spec").Find(name)
				at.Report(finding.Elsewhere, "there is no Service "+tree.Quote(name)+", since that port is tunnelled",
					"set the pool's service.type, and "+annotateForTarget)
			}
			beside := func(p passed) bool { return p.Kind == "Service" && p.Name == name && p.On(Management) }
			service, rendered := renderedService(name, pools)
			if rendered && !route.On(Target) && !slices.ContainsFunc(all, beside) {
				at, _ := route.at.Key("spec").Find(name)
				at.Report(finding.Elsewhere,
					"Service "+tree.Quote(name)+" is on the target cluster"+inNamespace(service.Namespace)+
						", and this goes to the management cluster", annotateForTarget)
			}
		}
	}
}

func renderedService(name string, pools []*builtPool) (Object, bool) {
	for _, pool := range pools {
		for object := range pool.objects() {
			if object.Kind == "Service" && object.Name == name {
				return object, true
			}
		}
	}
	return Object{}, false
}

// isTunnelled says that a name is what a port's Service would have.
func isTunnelled(name string, pools []*builtPool) bool {
	for _, pool := range pools {
		for _, variant := range pool.Variants {
			for _, index := range variant.Indexes {
				named := func(port spec.NamedPort) bool {
					return variant.ServiceName(variant.Replica(index), port) == name
				}
				if !variant.HasServices() && slices.ContainsFunc(variant.Ports, named) {
					return true
				}
			}
		}
	}
	return false
}
