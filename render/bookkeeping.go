package render

import (
	"slices"
	"strings"

	"github.com/jumpset/jumpset/render/internal/tree"
)

var (
	serverFields = []string{
		"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation",
		"managedFields", "resourceVersion", "selfLink", "uid",
	}
	bookkeepingPrefixes = []string{
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"kubectl.kubernetes.io/last-applied-configuration",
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
		return slices.Contains(serverFields, n.Key) ||
			(n.Kind != tree.String && len(n.Children) == 0 && n.Key != "name")
	})
	root.Remove(func(n *tree.Node) bool { return n.Key == "status" || n.Kind == tree.Null })
	root.Walk(func(parent *tree.Node) {
		if parent.Key == "metadata" {
			parent.Remove(func(n *tree.Node) bool { return n.Key == "creationTimestamp" && n.Kind == tree.Null })
		}
	})
}

// removeAnnotations also takes out their copies at any depth, because what kpt
// adds to an object's annotations shows in each alias of them.
func removeAnnotations(root *tree.Node, prefixes []string) {
	unwanted := map[string]string{}
	for _, n := range root.Get("metadata", "annotations").Members() {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(n.Key, prefix) }) {
			unwanted[n.Key] = n.Text
		}
	}
	root.Walk(func(parent *tree.Node) {
		if parent.Key == "annotations" {
			parent.Remove(func(n *tree.Node) bool {
				text, found := unwanted[n.Key]
				return found && text == n.Text
			})
		}
	})
}

// past is what an object was before kustomize renamed or moved it.
type past struct {
	names []string
	// namespace is the one that it was written with. kustomize puts default for none.
	namespace string
}

func pastOf(root *tree.Node) past {
	list := func(key string) []string {
		return strings.Split(root.Value("metadata", "annotations", "internal.config.kubernetes.io/"+key), ",")
	}
	return past{names: list("previousNames"), namespace: list("previousNamespaces")[0]}
}
