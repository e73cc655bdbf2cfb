package kustomize

import (
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/kio/filters"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// saveHistory is the last transformer of every build. It saves what kustomize
// is about to throw away: how it renamed each object, and the objects marked
// local-config, as sets are in a kpt package.
const saveHistory = `
apiVersion: builtin
kind: PatchTransformer
metadata: {name: jumpset-save-history}
target: {name: ".*"}
patch: |
  - {op: copy, from: /metadata/annotations, path: /` + historyField + `}
  - {op: add, path: /metadata/annotations/config.kubernetes.io~1local-config, value: "false"}
`

const historyField = "jumpsetHistory"

// object is a built object and how it came by its name.
type object struct {
	*yaml.RNode
	// names are all that it has had.
	names []string
	// prefixes and suffixes are in the order of the layers, the outermost last.
	prefixes, suffixes []string
	// written is its first namespace, which kustomize calls default if it had none.
	written string
}

// takeHistory undoes saveHistory.
func takeHistory(node *yaml.RNode) (object, error) {
	field, err := node.Pipe(yaml.Clear(historyField))
	if err != nil {
		return object{}, err
	}
	var saved map[string]string
	if err := field.YNode().Decode(&saved); err != nil {
		return object{}, err
	}
	annotations := node.GetAnnotations()
	annotations[filters.LocalConfigAnnotation] = saved[filters.LocalConfigAnnotation]
	if saved[filters.LocalConfigAnnotation] == "" {
		delete(annotations, filters.LocalConfigAnnotation)
	}
	list := func(key string) []string {
		return strings.FieldsFunc(saved[konfig.ConfigAnnoDomain+"/"+key], func(r rune) bool { return r == ',' })
	}
	// The renderer finds by these what an object was meant for, and removes them.
	for _, key := range []string{"previousNames", "previousNamespaces"} {
		annotations[konfig.ConfigAnnoDomain+"/"+key] = strings.Join(list(key), ",")
	}
	return object{
		RNode: node, names: append(list("previousNames"), node.GetName()),
		prefixes: list("prefixes"), suffixes: list("suffixes"),
		written: append(list("previousNamespaces"), node.GetNamespace())[0],
	}, node.SetAnnotations(annotations)
}

// distance counts the renaming layers that only one of two objects went through.
func (o object) distance(other object) int {
	return unshared(o.prefixes, other.prefixes) + unshared(o.suffixes, other.suffixes)
}

func unshared(a, b []string) int {
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) + len(b)
}
