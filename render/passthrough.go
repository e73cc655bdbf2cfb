package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// passed is an object that is not jumpset's, on its way to the output.
type passed struct {
	Object
	at   tree.At
	past past
}

// traveller is such an object before its place is settled. Its Cluster and its
// Namespace are those that it has unless a VM draws it elsewhere.
type traveller struct {
	passed
	// pinned says that an annotation has chosen the cluster.
	pinned bool
	// drawn are the namespaces on the target cluster in which it is needed.
	drawn []string
	// stays says that it is needed in its own place too.
	stays bool
}

func (r *run) passThrough(items []input, pools []*spec.Pool, built []*builtPool) []passed {
	router := newRouter(pools, items, r.options.Namespace)
	var travellers []*traveller
	for _, item := range withoutCopies(items) {
		if isToolConfig(item) ||
			router.rendered[item.root().Value("metadata", "annotations", contract.AnnotationPool)] || !hasName(item) {
			continue
		}
		t := &traveller{passed: passed{Object{Ref: item.ref(), Source: item.document}, item.at, pastOf(item.root())}}
		t.Cluster, t.Namespace = router.route(item)
		t.pinned = item.root().Get("metadata", "annotations", contract.AnnotationCluster) != nil
		if t.Kind == "Namespace" && router.retained[t.Name] {
			keep(item.root().Get("metadata"))
		}
		removeBookkeeping(item.root())
		t.JSON = canonical.Sorted(item.root().JSON())
		travellers = append(travellers, t)
	}
	if len(travellers) > 0 {
		followSelectors(travellers, built)
		followNames(travellers, built)
	}
	var all []passed
	for _, t := range travellers {
		// With no pool, that is usually the one error to report.
		quiet := len(pools) == 0 && (r.incomplete || !r.options.AllowEmpty)
		if t.Namespace == "" && len(t.drawn) == 0 && !quiet && !router.isClusterScoped(t.Ref) {
			t.at.Key("metadata", "namespace").Report(finding.MissingField,
				"the object has no namespace, and the pools do not settle which it is in", "add one")
		}
		t.noteIfMoved(router)
		all = append(all, t.copies()...)
	}
	slices.SortStableFunc(all, func(a, b passed) int {
		return cmp.Or(applyOrder(a.Kind)-applyOrder(b.Kind), strings.Compare(a.Namespace, b.Namespace),
			strings.Compare(a.Kind, b.Kind),
			strings.Compare(a.Name, b.Name), slices.Compare(a.JSON, b.JSON))
	})
	return all
}

// written is the namespace in the object's text, after any overlay.
func (t *traveller) written() string { return t.at.Object().Namespace }

func (t *traveller) noteIfMoved(router *router) {
	from := t.past.namespace
	if router.used[Target][from] && from != "default" && from != t.Namespace && len(t.drawn) == 0 {
		t.at.Key("metadata", "namespace").Report(finding.MovedByOverlay,
			fmt.Sprintf("kustomize has moved this from the VMs' namespace, %s, to %s", from, t.Namespace),
			"if it is for the VMs, list it in a kustomization that sets no namespace, beside the one that does")
	}
}

// copies returns the object once for each place that it goes to.
func (t *traveller) copies() (copies []passed) {
	places := map[string]Cluster{}
	if len(t.drawn) == 0 || t.stays {
		places[t.Namespace] = t.Cluster
	}
	for _, namespace := range t.drawn {
		if own, taken := places[namespace]; taken && own != Target {
			places[namespace] = Both
		} else {
			places[namespace] = Target
		}
	}
	for namespace, cluster := range places {
		placed := t.passed
		if placed.Namespace, placed.Cluster = namespace, cluster; namespace != "" && namespace != t.written() {
			t.at.Node().Get("metadata").Set("namespace", namespace)
			placed.JSON = canonical.Sorted(t.at.Node().JSON())
		}
		copies = append(copies, placed)
	}
	return copies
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
	return slices.DeleteFunc(slices.Clone(items), func(item input) bool {
		return isCopy(item) && originals[item.ref().String()]
	})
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
		at.Key("name").Report(finding.MissingField, "required field is missing", "add a name")
	case len(content.IsPathSegmentName(ref.Name)) > 0:
		at.Key("name").Report(finding.InvalidValue, tree.Quote(ref.Name)+" is not an object name",
			"leave out slashes and percent signs")
	default:
		return ref.Namespace == "" || shape.CheckFormat(at.Key("namespace"), "label", ref.Namespace)
	}
	return false
}

// keep protects a Namespace with retained VMs in it, which would go with it.
func keep(metadata *tree.Node) {
	annotations := metadata.Map("annotations")
	for key, value := range contract.Kept {
		// Argo CD's are lists, in which the first of two options with one name wins.
		if own := annotations.Value(key); strings.HasPrefix(key, "argocd.") && own != "" {
			value = strings.TrimSuffix(value+","+strings.TrimPrefix(strings.TrimPrefix(own, value), ","), ",")
		}
		annotations.Set(key, value)
	}
}
