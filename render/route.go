package render

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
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
		for _, source := range pool.CloneNamespaces() {
			r.sources[source] = true
		}
	}
	for _, item := range items {
		root := item.root()
		if item.ref().Kind == "CustomResourceDefinition" && root.Value("spec", "scope") == "Cluster" {
			r.clusterScoped[root.Value("spec", "names", "kind")] = true
		}
	}
	return r
}

// route returns no namespace where it cannot tell.
func (r *router) route(item input) (Cluster, string) {
	ref, cluster := item.ref(), r.cluster(item)
	switch used := r.used[cluster]; {
	case ref.Namespace != "" || r.isClusterScoped(ref):
		return cluster, ref.Namespace
	case cluster == Management && r.defaultNamespace != "":
		return cluster, r.defaultNamespace
	case len(used) == 1:
		return cluster, slices.Collect(maps.Keys(used))[0]
	}
	return cluster, ""
}

func (r *router) cluster(item input) Cluster {
	if at := item.at.Key("metadata", "annotations", contract.AnnotationCluster); at.Node() != nil {
		text, allowed := at.Node().Value(), []string{string(Management), string(Target), string(Both)}
		if !slices.Contains(allowed, text) {
			at.Report(finding.InvalidValue, tree.Quote(text)+" is not a cluster", tree.Suggest(text, allowed))
		}
		return Cluster(text)
	}
	for _, annotation := range item.root().Get("metadata", "annotations").Members() {
		if tree.Closest(annotation.Key, []string{contract.AnnotationCluster}) != "" &&
			annotation.Key != contract.AnnotationOwner && annotation.Key != spec.AnnotationAccept {
			item.at.To(annotation).Report(finding.UnknownField, "jumpset knows no such annotation",
				tree.Suggest(annotation.Key, []string{contract.AnnotationCluster}))
		}
	}
	ref := item.ref()
	namespace := ref.Namespace
	if ref.Kind == "Namespace" {
		namespace = ref.Name
	}
	onlyVMs := namespace != "" && (r.used[Target][namespace] || r.sources[namespace]) && !r.used[Management][namespace]
	if onlyVMs || isVirtual(ref) ||
		item.root().Value("metadata", "labels", contract.LabelProvisioner) == contract.Provisioner {
		return Target
	}
	return Management
}

// isVirtual is true of the kinds that are for VMs wherever they are.
func isVirtual(ref Ref) bool {
	return ref.Kind == "PersistentVolumeClaim" || strings.HasSuffix("."+ref.Group(), ".kubevirt.io")
}

// clusterKinds are common on the clusters of a lab, have no namespace, and do
// not show that in their names.
var clusterKinds = strings.Fields(`
	AdminNetworkPolicy BaselineAdminNetworkPolicy CDI CDIConfig CiliumClusterwideNetworkPolicy
	CiliumL2AnnouncementPolicy CiliumLoadBalancerIPPool ConstraintTemplate EgressIP GlobalNetworkPolicy
	HostPathProvisioner KubeletConfig MachineConfig MachineConfigPool MigrationPolicy MutatingAdmissionPolicy
	MutatingAdmissionPolicyBinding NMState NetworkAddonsConfig NodeFeatureRule NodeNetworkConfigurationPolicy
	ObjectTransfer PerformanceProfile SecurityContextConstraints ServiceCIDR StorageProfile
	ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding VolumeSnapshotContent`)

// isClusterScoped goes by the naming convention for kinds it has no schema of.
func (r *router) isClusterScoped(ref Ref) bool {
	if r.clusterScoped[ref.Kind] || slices.Contains(clusterKinds, ref.Kind) {
		return true
	}
	// kyaml would load its whole OpenAPI document to answer for a custom kind.
	if strings.Contains(ref.Group(), ".") && !strings.HasSuffix(ref.Group(), ".k8s.io") {
		return strings.HasPrefix(ref.Kind, "Cluster") || strings.HasPrefix(ref.Kind, "VirtualMachineCluster")
	}
	namespaced, known := openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind})
	return (known && !namespaced) || (!known && strings.HasSuffix(ref.Kind, "Class"))
}
