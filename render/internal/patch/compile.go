// Package patch applies the user's patches to rendered objects, and refuses a
// result that upstream would or that breaks the contract with the watcher. It
// knows the kinds that are rendered, and not how they are made.
package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

var renderedKinds = []string{"ConfigMap", "DataVolume", "Deployment", "Exporter", "Role", "RoleBinding", "Secret", "Service", "VirtualMachine"}

// patch is one entry of parameters.patches, ready to apply.
type patch struct {
	at tree.At
	// One of operations and merge is set.
	operations jsonpatch.Patch
	merge      []byte

	group, version, kind, name, namespace *regexp.Regexp
	labels, annotations                   labels.Selector

	matched atomic.Bool
}

// Set is the patches of one pool.
type Set []*patch

// Compile reads a pool's patches, leaving out those at fault.
func Compile(pool *spec.Pool, reader *tree.Reader) Set {
	var set Set
	for i, entry := range pool.Params.Patches {
		p := &patch{at: pool.ParamsAt.Key("patches").Index(i)}
		if !p.at.Sound() || entry.Patch == "" {
			continue
		}
		body := parseBody(p.at.Key("patch"), entry.Patch, reader)
		if body != nil && p.compileTarget(entry.Target, body) && p.compileBody(body) {
			set = append(set, p)
		}
	}
	return set
}

func parseBody(at tree.At, text string, reader *tree.Reader) *tree.Node {
	documents, err := tree.Parse([]byte(text))
	if err != nil {
		at.Error("the patch is not valid YAML: "+err.Message, "correct its line "+strconv.Itoa(max(err.Line, 1)))
		return nil
	}
	if len(documents) != 1 {
		at.Error("a patch must be exactly one YAML document", "give each its own entry in patches")
		return nil
	}
	body, problems := reader.ReadEmbedded(documents[0])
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
			at.Error("the patch does not say which objects it is for", "add a target, such as {kind: VirtualMachine}")
			return false
		}
		target = &spec.PatchTarget{
			Kind: regexp.QuoteMeta(kind), Name: regexp.QuoteMeta(name), Namespace: regexp.QuoteMeta(body.Value("metadata", "namespace")),
		}
	}
	p.group, p.version = pattern(at.Key("group"), target.Group), pattern(at.Key("version"), target.Version)
	p.kind, p.name = pattern(at.Key("kind"), target.Kind), pattern(at.Key("name"), target.Name)
	p.namespace = pattern(at.Key("namespace"), target.Namespace)
	p.labels, p.annotations = selector(at.Key("labelSelector"), target.LabelSelector), selector(at.Key("annotationSelector"), target.AnnotationSelector)
	if p.kind != nil && !slices.ContainsFunc(renderedKinds, p.kind.MatchString) {
		at.Key("kind").Error("jumpset renders no "+tree.Quote(target.Kind), tree.Suggest(target.Kind, renderedKinds))
		return false
	}
	return at.Sound()
}

func pattern(at tree.At, text string) *regexp.Regexp {
	compiled, err := regexp.Compile("^(?:" + cmp.Or(text, ".*") + ")$")
	if err != nil {
		at.Reject(tree.Quote(text)+" is not a regular expression", "write .* for any text, as in pool-.*")
	}
	return compiled
}

func selector(at tree.At, text string) labels.Selector {
	parsed, err := labels.Parse(text)
	if err != nil {
		at.Reject(tree.Quote(text)+" is not a selector", "write it as for kubectl -l, such as key=value")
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
	}
	at.Error("the patch is neither a map to merge nor a list of JSON Patch operations", "give each operation an op, a path and, for add and replace, a value")
	return false
}

func (p *patch) selects(object spec.Object) bool {
	gvk := object.GetObjectKind().GroupVersionKind()
	return p.kind.MatchString(gvk.Kind) && p.group.MatchString(gvk.Group) && p.version.MatchString(gvk.Version) &&
		p.name.MatchString(object.GetName()) && p.namespace.MatchString(object.GetNamespace()) &&
		p.labels.Matches(labels.Set(object.GetLabels())) && p.annotations.Matches(labels.Set(object.GetAnnotations()))
}

// WarnUnmatched reports the patches that Apply has found no object for.
func (s Set) WarnUnmatched(set string) {
	for _, p := range s {
		if !p.matched.Load() {
			p.at.Key("target").Warn("the patch matches no object of set "+set, "correct its target, or remove it")
		}
	}
}
