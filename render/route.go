package render

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

type set = map[string]bool

// router finds the cluster and the namespace of an object that passes through.
type router struct {
	defaultNamespace string
	// used holds the namespaces that pools have their objects in.
	used map[Cluster]set
	// sources are the namespaces that disks are cloned from.
	sources set
	// retained are the namespaces of VMs under Retain.
	retained set
	// rendered are the pools of this run, whose earlier output is stale.
	rendered set
	// clusterScoped are kinds that a CRD in the input declares so.
	clusterScoped set
}

func newRouter(pools []*spec.Pool, items []input, namespace string) *router {
	r := &router{
		defaultNamespace: namespace, used: map[Cluster]set{Management: {}, Target: {}},
		sources: set{}, retained: set{}, rendered: set{}, clusterScoped: set{},
	}
	for _, pool := range pools {
		r.used[Management][pool.Namespace], r.used[Target][pool.Params.Namespace] = true, true
		r.rendered[contract.Ref(pool.Namespace, pool.Name)] = true
		if pool.Class.ReclaimPolicy == contract.Retain {
			r.retained[pool.Params.Namespace] = true
		}
		for _, disk := range pool.Disks {
			r.sources[disk.Value.CloneNamespace()] = true
		}
	}
	for _, item := range items {
		if root := item.root(); item.ref().Kind == "CustomResourceDefinition" && root.Value("spec", "scope") == "Cluster" {
			r.clusterScoped[root.Value("spec", "names", "kind")] = true
		}
	}
	return r
}

// route reports a namespace that it cannot tell, unless quiet.
func (r *router) route(item input, quiet bool) (Cluster, string) {
	ref, cluster := item.ref(), r.cluster(item)
	switch used := slices.Collect(maps.Keys(r.used[cluster])); {
	case ref.Namespace != "" || r.isClusterScoped(ref):
		return cluster, ref.Namespace
	case cluster == Management && r.defaultNamespace != "":
		return cluster, r.defaultNamespace
	case len(used) == 1:
		return cluster, used[0]
	case !quiet:
		item.at.Key("metadata", "namespace").Error("the object has no namespace, and the pools do not settle which it is in", "add one")
	}
	return cluster, ""
}

func (r *router) cluster(item input) Cluster {
	if at := item.at.Key("metadata", "annotations", contract.AnnotationCluster); at.Node() != nil {
		text, allowed := at.Node().Value(), []string{string(Management), string(Target), string(Both)}
		if !slices.Contains(allowed, text) {
			at.Error(tree.Quote(text)+" is not a cluster", tree.Suggest(text, allowed))
		}
		return Cluster(text)
	}
	for _, annotation := range item.root().Get("metadata", "annotations").Members() {
		if tree.Closest(annotation.Key, []string{contract.AnnotationCluster}) != "" && annotation.Key != contract.AnnotationOwner {
			item.at.To(annotation).Error("jumpset knows no such annotation", tree.Suggest(annotation.Key, []string{contract.AnnotationCluster}))
		}
	}
	ref := item.ref()
	namespace := ref.Namespace
	if ref.Kind == "Namespace" {
		namespace = ref.Name
	}
	onlyVMs := namespace != "" && (r.used[Target][namespace] || r.sources[namespace]) && !r.used[Management][namespace]
	if onlyVMs || ref.Kind == "PersistentVolumeClaim" || strings.HasSuffix("."+ref.Group(), ".kubevirt.io") ||
		item.root().Value("metadata", "labels", contract.LabelProvisioner) == contract.Provisioner {
		return Target
	}
	return Management
}

// isClusterScoped goes by the naming convention for kinds it has no schema of.
func (r *router) isClusterScoped(ref Ref) bool {
	// kyaml would load its whole OpenAPI document to answer for a custom kind.
	custom := strings.Contains(ref.Group(), ".") && !strings.HasSuffix(ref.Group(), ".k8s.io")
	if custom {
		return r.clusterScoped[ref.Kind] || strings.HasPrefix(ref.Kind, "Cluster") || strings.HasPrefix(ref.Kind, "VirtualMachineCluster") || ref.Kind == "StorageProfile"
	}
	namespaced, known := openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind})
	if !known {
		return r.clusterScoped[ref.Kind] || strings.HasSuffix(ref.Kind, "Class") || strings.HasPrefix(ref.Kind, "ValidatingAdmissionPolicy")
	}
	return !namespaced
}
