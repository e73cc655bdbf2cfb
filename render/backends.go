package render

import (
	"sync"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// checkBackends reports a route to a pool's Service that does not go where that Service goes, or has none to go to.
func checkBackends(all []passed, pools []*builtPool) {
	written, onManagement := map[string]bool{}, map[string]bool{}
	for _, p := range all {
		if p.Kind == "Service" {
			written[p.Name] = true
			onManagement[p.Name] = onManagement[p.Name] || p.On(Management)
		}
	}
	// Most input has no route.
	namespaces := sync.OnceValue(func() map[string]string { return serviceNamespaces(pools) })
	tunnelled := sync.OnceValue(func() map[string]bool { return tunnelledServices(pools) })
	for _, route := range all {
		for _, name := range refs.Backends(route.Kind, route.JSON) {
			if tunnelled()[name] && !written[name] {
				at, _ := route.at.Key("spec").Find(name)
				at.Report(finding.Elsewhere, "there is no Service "+tree.Quote(name)+", since that port is tunnelled",
					"set the pool's service.type, and "+annotateForTarget)
			}
			if namespace, rendered := namespaces()[name]; rendered && !route.On(Target) && !onManagement[name] {
				at, _ := route.at.Key("spec").Find(name)
				at.Report(finding.Elsewhere,
					"Service "+tree.Quote(name)+" is on the target cluster"+inNamespace(namespace)+
						", and this goes to the management cluster", annotateForTarget)
			}
		}
	}
}

// serviceNamespaces has the namespace of the pools' first Service of each name.
func serviceNamespaces(pools []*builtPool) map[string]string {
	namespaces := map[string]string{}
	for _, pool := range pools {
		for object := range pool.objects() {
			if _, known := namespaces[object.Name]; object.Kind == "Service" && !known {
				namespaces[object.Name] = object.Namespace
			}
		}
	}
	return namespaces
}

// tunnelledServices has the names that the tunnelled ports' Services would have.
func tunnelledServices(pools []*builtPool) map[string]bool {
	names := map[string]bool{}
	for _, pool := range pools {
		for _, variant := range pool.Variants {
			if variant.HasServices() {
				continue
			}
			for _, index := range variant.Indexes {
				for _, port := range variant.Ports {
					names[variant.ServiceName(variant.Replica(index), port)] = true
				}
			}
		}
	}
	return names
}
