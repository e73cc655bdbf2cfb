package render

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/render/internal/canonical"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// passed is an object that is not jumpset's, on its way to the output.
type passed struct {
	Object
	at tree.At
}

func (r *run) passThrough(items []input, pools []*spec.Pool) []passed {
	router := newRouter(pools, items, r.options.Namespace)
	var all []passed
	for _, item := range withoutCopies(items) {
		if isToolConfig(item) || router.rendered[item.root().Value("metadata", "annotations", contract.AnnotationPool)] || !hasName(item) {
			continue
		}
		object := Object{Ref: item.ref(), Source: item.document}
		object.Cluster, object.Namespace = router.route(item, len(pools) == 0 && (r.incomplete || !r.options.AllowEmpty))
		metadata := item.root().Get("metadata")
		if object.Namespace != "" {
			metadata.Set("namespace", object.Namespace)
		}
		if object.Kind == "Namespace" && router.retained[object.Name] {
			keep(metadata)
		}
		removeBookkeeping(item.root())
		object.JSON = canonical.Sorted(item.root().JSON())
		all = append(all, passed{object, item.at})
	}
	slices.SortStableFunc(all, func(a, b passed) int {
		return cmp.Or(applyOrder(a.Kind)-applyOrder(b.Kind), strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Kind, b.Kind),
			strings.Compare(a.Name, b.Name), slices.Compare(a.JSON, b.JSON))
	})
	return all
}

// withoutCopies drops what the kpt function copied from objects that are here
// too. A copy may have gained a namespace.
func withoutCopies(items []input) []input {
	isCopy := func(item input) bool {
		return item.root().Get("metadata", "annotations", contract.AnnotationCopyOf) != nil
	}
	originals := set{}
	for _, item := range items {
		if !isCopy(item) {
			originals[item.ref().String()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item input) bool { return isCopy(item) && originals[item.ref().String()] })
}

// applyOrder puts first what other objects need, for a plain kubectl apply.
func applyOrder(kind string) int {
	if kind == "Namespace" || kind == "CustomResourceDefinition" {
		return 0
	}
	return 1
}

const localConfig = "config.kubernetes.io/local-config"

// isToolConfig is true of what kustomize and kpt read, and no cluster takes.
func isToolConfig(item input) bool {
	annotations := item.root().Get("metadata", "annotations")
	local := annotations.Value(localConfig)
	group, kind := item.ref().Group(), item.ref().Kind
	return (local != "" && local != "false") || annotations.Get("config.kubernetes.io/function") != nil ||
		group == "kustomize.config.k8s.io" || group == contract.Group || (group == "kpt.dev" && kind == "Kptfile")
}

func hasName(item input) bool {
	ref, at := item.ref(), item.at.Key("metadata")
	switch {
	case ref.Name == "" && !at.Key("generateName").Given():
		at.Key("name").Error("required field is missing", "add a name")
	case len(content.IsPathSegmentName(ref.Name)) > 0:
		at.Key("name").Error(tree.Quote(ref.Name)+" is not an object name", "leave out slashes and percent signs")
	default:
		return ref.Namespace == "" || shape.CheckFormat(at.Key("namespace"), "label", ref.Namespace)
	}
	return false
}

// keep protects a Namespace with retained VMs in it, which would go with it.
func keep(metadata *tree.Node) {
	annotations := metadata.Map("annotations")
	for key, options := range map[string]string{
		contract.AnnotationSyncOptions: contract.KeepSyncOptions, contract.AnnotationCompareOptions: contract.KeepCompareOptions,
	} {
		// The first of two options with one name wins.
		if own := annotations.Value(key); !strings.HasPrefix(own, options) {
			annotations.Set(key, strings.TrimSuffix(options+","+own, ","))
		}
	}
}

var (
	serverFields = []string{
		"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid",
	}
	bookkeepingPrefixes = []string{
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id", "kubectl.kubernetes.io/last-applied-configuration",
		"config.kubernetes.io/path", "config.kubernetes.io/index", "config.k8s.io/id", "kustomize.config.k8s.io/id",
		"internal.config.kubernetes.io/", "internal.config.k8s.io/", "internal.kpt.dev/",
	}
)

// removeBookkeeping takes out what servers, Argo CD, kustomize and kpt add. It
// keeps other nulls and empty maps, which may have meaning in a user's object.
func removeBookkeeping(root *tree.Node) {
	metadata := root.Get("metadata")
	if metadata.Get("uid") != nil || metadata.Get("resourceVersion") != nil {
		metadata.Get("labels").Remove(func(n *tree.Node) bool { return n.Key == "app.kubernetes.io/instance" })
	}
	removeAnnotations(root, bookkeepingPrefixes)
	metadata.Remove(func(n *tree.Node) bool {
		return slices.Contains(serverFields, n.Key) || (n.Kind != tree.String && len(n.Children) == 0 && n.Key != "name")
	})
	root.Remove(func(n *tree.Node) bool { return n.Key == "status" || n.Kind == tree.Null })
	root.Walk(func(parent *tree.Node) {
		parent.Remove(func(n *tree.Node) bool { return n.Key == "creationTimestamp" && n.Kind == tree.Null })
	})
}

// removeAnnotations looks at every depth, because what kpt adds to an object's
// annotations also shows in each alias of them.
func removeAnnotations(root *tree.Node, prefixes []string) {
	root.Walk(func(parent *tree.Node) {
		if parent.Key == "annotations" {
			parent.Remove(func(n *tree.Node) bool {
				return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(n.Key, prefix) })
			})
		}
	})
}
