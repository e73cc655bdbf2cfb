// Package patch applies the user's patches to rendered objects, and refuses a
// result that upstream would or that breaks the contract with the watcher. It
// knows the kinds that are rendered, and not how they are made.
package patch

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

var renderedKinds = []string{
	"ConfigMap", "DataVolume", "Deployment", "Exporter", "NetworkPolicy", "Role",
	"RoleBinding", "Secret", "Service", "VirtualMachine",
}

// entry is one of a pool's patches as it was written.
type entry struct {
	spec.Placed[spec.Patch]
	// first is the patch for the lowest replica, and for all unless it is perReplica.
	first      *patch
	perReplica bool
	matched    atomic.Bool
	// peers is the whole set's, and only its first entry has any.
	peers peerCounts
}

// patch is an entry with its placeholders filled in, ready to apply.
type patch struct {
	at tree.At
	// One of operations and merge is set.
	operations jsonpatch.Patch
	merge      []byte

	group, version, kind, name, namespace *regexp.Regexp
	labels, annotations                   labels.Selector
}

// Set is the patches of one pool.
type Set []*entry

// Compile reads a pool's patches, leaving out those at fault.
func Compile(pool *spec.Pool, budget *tree.Budget) Set {
	var set Set
	for _, placed := range pool.Patches {
		first := expand(placed.Value, pool.First())
		if p := compile(placed.At, first, budget); p != nil {
			set = append(set, &entry{Placed: placed, first: p, perReplica: !reflect.DeepEqual(first, placed.Value)})
		}
	}
	return set
}

// expand works on the text, so that a placeholder may be part of a number, and
// needs no quotes.
func expand(written spec.Patch, replica spec.Replica) spec.Patch {
	expanded := spec.Patch{Patch: replica.Expand(written.Patch)}
	if written.Target != nil {
		target := *written.Target
		for _, text := range []*string{&target.Name, &target.LabelSelector, &target.AnnotationSelector} {
			*text = replica.Expand(*text)
		}
		expanded.Target = &target
	}
	return expanded
}

// of returns the patch for an object of a replica, or nil.
func (e *entry) of(object spec.Built, replica *spec.Replica) *patch {
	p := e.first
	if e.perReplica && replica != nil && p.kind.MatchString(object.Kind()) {
		p = compile(e.At, expand(e.Value, *replica), nil)
	}
	if p == nil || !p.selects(object) {
		return nil
	}
	e.matched.Store(true)
	if e.perReplica && replica == nil {
		e.At.Key("patch").Report(finding.PatchInvalid,
			"{index} and {replica} mean nothing in the "+object.Kind()+", which belongs to the whole pool",
			"narrow the target")
		return nil
	}
	return p
}

// compile returns nil for a patch that is at fault. The run's budget pays for one replica's.
func compile(at tree.At, written spec.Patch, budget *tree.Budget) *patch {
	p := &patch{at: at}
	body := parseBody(at.Key("patch"), written.Patch, budget)
	if body == nil || !p.compileTarget(written.Target, body) || !p.compileBody(body) {
		return nil
	}
	return p
}

func parseBody(at tree.At, text string, budget *tree.Budget) *tree.Node {
	documents, err := tree.Parse([]byte(text))
	if err != nil {
		at.Report(finding.PatchInvalid, "the patch is not valid YAML: "+err.Message,
			"correct its line "+strconv.Itoa(max(err.Line, 1)))
		return nil
	}
	if len(documents) != 1 {
		at.Report(finding.PatchInvalid, "a patch must be exactly one YAML document",
			"give each its own entry in patches")
		return nil
	}
	body, log := tree.Embedded(documents[0], budget)
	problems := log.Findings()
	for _, problem := range problems {
		relay(at, "in the patch, ", problem)
	}
	if len(problems) > 0 {
		return nil
	}
	return body
}

func (p *patch) compileTarget(target *spec.PatchTarget, body *tree.Node) bool {
	at := p.at.Key("target")
	if target == nil {
		kind, name := body.Value("kind"), body.Value("metadata", "name")
		if kind == "" || name == "" {
			at.Report(finding.PatchInvalid, "the patch does not say which objects it is for",
				"add a target, such as {kind: VirtualMachine}")
			return false
		}
		target = &spec.PatchTarget{
			Kind: regexp.QuoteMeta(kind), Name: regexp.QuoteMeta(name),
			Namespace: regexp.QuoteMeta(body.Value("metadata", "namespace")),
		}
	}
	p.group, p.version = pattern(at.Key("group"), target.Group), pattern(at.Key("version"), target.Version)
	p.kind, p.name = pattern(at.Key("kind"), target.Kind), pattern(at.Key("name"), target.Name)
	p.namespace = pattern(at.Key("namespace"), target.Namespace)
	p.labels = selector(at.Key("labelSelector"), target.LabelSelector)
	p.annotations = selector(at.Key("annotationSelector"), target.AnnotationSelector)
	if p.kind != nil && !slices.ContainsFunc(renderedKinds, p.kind.MatchString) {
		at.Key("kind").Report(finding.PatchInvalid, "jumpset renders no "+tree.Quote(target.Kind),
			tree.Suggest(target.Kind, renderedKinds))
		return false
	}
	return !slices.Contains([]*regexp.Regexp{p.group, p.version, p.kind, p.name, p.namespace}, nil) &&
		p.labels != nil && p.annotations != nil
}

func pattern(at tree.At, text string) *regexp.Regexp {
	compiled, err := regexp.Compile("^(?:" + cmp.Or(text, ".*") + ")$")
	if err != nil {
		at.Report(finding.PatchInvalid, tree.Quote(text)+" is not a regular expression",
			"write .* for any text, as in pool-.*")
	}
	return compiled
}

func selector(at tree.At, text string) labels.Selector {
	parsed, err := labels.Parse(text)
	if err != nil {
		at.Report(finding.PatchInvalid, tree.Quote(text)+" is not a selector",
			"write it as for kubectl -l, such as key=value")
		return nil
	}
	return parsed
}

func (p *patch) compileBody(body *tree.Node) bool {
	at := p.at.Key("patch")
	switch body.Kind {
	case tree.Map:
		// As in kustomize, these only say what the patch is for.
		body.Remove(func(n *tree.Node) bool { return n.Key == "apiVersion" || n.Key == "kind" })
		body.Get("metadata").Remove(func(n *tree.Node) bool { return n.Key == "name" || n.Key == "namespace" })
		p.merge = body.JSON()
		return true
	case tree.List:
		var err error
		if p.operations, err = jsonpatch.DecodePatch(body.JSON()); err == nil {
			return true
		}
	case tree.Null, tree.Bool, tree.Number, tree.String:
	}
	at.Report(finding.PatchInvalid, "the patch is neither a map to merge nor a list of JSON Patch operations",
		"give each operation an op, a path and, for add and replace, a value")
	return false
}

func (p *patch) selects(object spec.Object) bool {
	gvk := object.GetObjectKind().GroupVersionKind()
	return p.kind.MatchString(gvk.Kind) && p.group.MatchString(gvk.Group) && p.version.MatchString(gvk.Version) &&
		p.name.MatchString(object.GetName()) && p.namespace.MatchString(object.GetNamespace()) &&
		p.labels.Matches(labels.Set(object.GetLabels())) && p.annotations.Matches(labels.Set(object.GetAnnotations()))
}

// ReportUnmatched takes the patches of every pool, since one of a class may be for only some of its sets.
func ReportUnmatched(variants []Set) {
	entries, matched := slices.Concat(variants...), map[*tree.Node]bool{}
	for _, e := range entries {
		matched[e.At.Node()] = matched[e.At.Node()] || e.matched.Load()
	}
	for _, e := range entries {
		if !matched[e.At.Node()] {
			e.At.Key("target").Report(finding.PatchUnmatched, "the patch matches no object",
				"correct its target, or remove it")
		}
	}
}
