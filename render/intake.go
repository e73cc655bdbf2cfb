package render

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// input is a document that has been read.
type input struct {
	at       tree.At
	document *Document
}

func (in input) root() *tree.Node { return in.at.Node() }

func (in input) ref() Ref { return Ref(*in.at.Object()) }

// intake is the input, sorted by what it is.
type intake struct{ sets, classes, others []input }

func (r *run) intake(documents []Document) intake {
	var in intake
	for i := range documents {
		document := &documents[i]
		root := r.read(r.log, document, !document.NoLines)
		if root == nil {
			r.incomplete = true
			continue
		}
		item := input{r.log.At(root), document}
		if !isObject(item.at) {
			r.incomplete = true
			continue
		}
		if item.at = spec.Accepting(item.at); r.options.AcceptAll {
			item.at = item.at.Accepting(finding.Names())
		}
		switch kind := poolKind(item); kind {
		case spec.SetKind:
			in.sets = append(in.sets, r.placed(item))
		case spec.ClassKind:
			in.classes = append(in.classes, r.placed(item))
		default:
			in.others = append(in.others, item)
		}
	}
	return in
}

// read returns nil for a document that is past a limit.
func (r *run) read(log *tree.Log, document *Document, lines bool) *tree.Node {
	node, line := document.Node.YNode(), 0
	if lines {
		line = node.Line
	}
	if !r.budget.Admits(log, document.File, line, node) {
		return nil
	}
	return tree.Read(log, document.File, node, lines)
}

func isObject(at tree.At) bool {
	root := at.Node()
	if root.Kind != tree.Map {
		at.Report(finding.NotAnObject, "the document is "+root.Kind.String()+", not a Kubernetes object",
			"put --- between objects, or move the file out of the input")
		return false
	}
	whole := true
	for _, key := range []string{"apiVersion", "kind"} {
		if field := at.Key(key); !field.Given() || field.Node().Kind != tree.String {
			field.Report(finding.NotAnObject, "every object needs this field, as text",
				"add it, or move the file out of the input if it is no manifest")
			whole = false
		}
	}
	return whole
}

// poolKind is the kind that a set or a class was meant to have, or "". One that
// is misspelt must not pass through, or its pool would be pruned.
func poolKind(item input) string {
	ref, kinds := item.ref(), []string{spec.SetKind, spec.ClassKind}
	kind := tree.Closest(ref.Kind, kinds)
	ours := ref.Group() == spec.Group
	switch {
	case kind == "" && ours:
		item.at.Key("kind").Report(finding.InvalidValue, "this API group has no such kind",
			tree.Suggest(ref.Kind, kinds))
	case kind == "" || (ref.Kind != kind && !ours):
		return ""
	case ref.Kind != kind:
		item.at.Key("kind").Reject(finding.InvalidValue, "this API group has no such kind",
			tree.Suggest(ref.Kind, kinds))
	case ref.APIVersion != spec.APIVersion:
		item.at.Key("apiVersion").Reject(finding.InvalidValue, "jumpset does not know this version of "+kind,
			"write "+spec.APIVersion)
	}
	return kind
}

// placed gives a set or a class its namespace, and the lines of its sources.
func (r *run) placed(item input) input {
	object := item.at.Object()
	object.Namespace = cmp.Or(object.Namespace, r.options.Namespace)
	removeAnnotations(item.root(), append([]string{localConfig}, bookkeepingPrefixes...))
	if item.document.NoLines {
		// A build may have added a prefix or a suffix.
		for _, source := range r.sourcesOf(item.document)[object.Kind] {
			if strings.Contains(object.Name, source.Object.Name) {
				item.root().Locate(source)
			}
		}
	}
	return item
}

// sources are the sets and the classes that a build has read, by kind. The longest
// name comes first, since it fits best.
type sources map[string][]*tree.Node

// sourcesOf reads each list once, since all the documents of a build share one.
func (r *run) sourcesOf(document *Document) sources {
	if len(document.Sources) == 0 {
		return nil
	}
	if known := r.sources[&document.Sources[0]]; known != nil {
		return known
	}
	found, reported := sources{}, &tree.Log{} // what matters of their faults is in the result too
	for i, source := range document.Sources {
		if source.Node.YNode().Kind == yaml.MappingNode &&
			slices.Contains([]string{spec.SetKind, spec.ClassKind}, source.Node.GetKind()) {
			if root := r.read(reported, &document.Sources[i], true); root != nil {
				found[root.Object.Kind] = append(found[root.Object.Kind], root)
			}
		}
	}
	for _, roots := range found {
		slices.SortStableFunc(roots, func(a, b *tree.Node) int { return len(b.Object.Name) - len(a.Object.Name) })
	}
	r.sources[&document.Sources[0]] = found
	return found
}

func (in input) key() string { return contract.Ref(in.ref().Namespace, in.ref().Name) }
