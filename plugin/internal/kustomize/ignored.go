package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// kustomize has finished by the time that jumpset renders. This file finds what a
// kustomization would have done to the rendered objects, had it seen them.

const patchRemedy = "move it to parameters.patches of the class, or parameters.extraPatches of the set"

// mark is the annotation that the sets and classes of a layer get. The renderer
// removes it, with kustomize's own.
func (l *layer) mark() string {
	return konfig.ConfigAnnoDomain + "/jumpset-" + contract.Hash([]byte(l.file))
}

// markLayers returns the layers that may be aimed at rendered objects.
func markLayers(layers []*layer) (marked []*layer) {
	for _, l := range layers {
		if len(l.images())+len(l.targets())+len(l.metadataFields()) > 0 {
			l.Transformers = append(l.Transformers,
				fmt.Sprintf(`{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: jumpset-mark}, `+
					`annotations: {%s: "true"}, fieldSpecs: [{group: %s, path: metadata/annotations, create: true}]}`,
					l.mark(), poolGroup))
			marked = append(marked, l)
		}
	}
	return marked
}

// target is the selector of a patch or a replacement.
type target struct {
	field string
	*types.Selector
}

// targets leaves out those that are plainly for sets and classes.
func (l *layer) targets() (targets []target) {
	//nolint:staticcheck // kustomize still reads it.
	for field, patches := range map[string][]types.Patch{"patches": l.Patches, "patchesJson6902": l.PatchesJson6902} {
		for _, patch := range patches {
			targets = append(targets, target{field, patch.Target})
		}
	}
	for _, replacement := range l.Replacements {
		for _, t := range replacement.Targets {
			targets = append(targets, target{"replacements", t.Select})
		}
	}
	return slices.DeleteFunc(targets, func(t target) bool {
		return t.Selector == nil || t.Group == poolGroup || t.Kind == "ExporterSet" || t.Kind == "VirtualTargetClass"
	})
}

// metadataFields names those that add labels or annotations, less any whose author
// has pointed them into sets and classes.
func (l *layer) metadataFields() (fields []string) {
	intoPools := func(spec types.FieldSpec) bool {
		return strings.HasPrefix(spec.Path, "spec/parameters/") || spec.Kind == "ExporterSet" || spec.Group == poolGroup
	}
	forClusters := func(key string) bool {
		return !strings.HasPrefix(key, "config.kubernetes.io/") && !strings.HasPrefix(key, contract.Group+"/")
	}
	for field, given := range map[string]bool{
		"labels": slices.ContainsFunc(l.Labels, func(label types.Label) bool {
			return !slices.ContainsFunc(label.FieldSpecs, intoPools)
		}),
		"commonLabels":      len(l.CommonLabels) > 0, //nolint:staticcheck // kustomize still reads it.
		"commonAnnotations": slices.ContainsFunc(slices.Collect(maps.Keys(l.CommonAnnotations)), forClusters),
	} {
		if given {
			fields = append(fields, field)
		}
	}
	return fields
}

// builtPool is a pool that some layers have had a hand in.
type builtPool struct {
	name    string
	layers  []*layer
	objects []render.Object
}

func findIgnored(layers []*layer, nodes []*yaml.RNode) (findings finding.List) {
	if len(layers) == 0 {
		return nil
	}
	pools := renderPools(layers, nodes)
	for _, pool := range pools {
		findings = append(findings, pool.ignoredImages()...)
	}
	for _, l := range layers {
		own := slices.DeleteFunc(slices.Clone(pools), func(pool *builtPool) bool {
			return !slices.Contains(pool.layers, l)
		})
		if len(own) == 0 {
			continue
		}
		for _, field := range l.metadataFields() {
			what := strings.ToLower(strings.TrimPrefix(field, "common"))
			findings = append(findings, l.finding(finding.NotRendered, field, "",
				"these reach the sets and classes, and not what jumpset renders from them",
				fmt.Sprintf("write parameters.%[1]s for VMs, parameters.service.%[1]s for Services, and the set's template.metadata.%[1]s for exporters", what)))
		}
		for _, t := range l.targets() {
			findings = append(findings, l.checkTarget(t, own, nodes)...)
		}
	}
	return findings
}

// renderPools returns none if the input does not render, which its own findings will say.
func renderPools(layers []*layer, nodes []*yaml.RNode) (pools []*builtPool) {
	const anyNamespace = "default"
	var documents []render.Document
	marks := map[render.Ref]map[string]string{}
	for _, node := range nodes {
		if strings.HasPrefix(node.GetApiVersion(), poolGroup+"/") {
			documents = append(documents, render.Document{Node: node})
			namespace := cmp.Or(node.GetNamespace(), anyNamespace)
			marks[render.Ref{Kind: node.GetKind(), Namespace: namespace, Name: node.GetName()}] = node.GetAnnotations()
		}
	}
	result := render.Render(documents, render.Options{Namespace: anyNamespace})
	byName := map[string]*builtPool{}
	for _, p := range result.Pools {
		set := render.Ref{Kind: "ExporterSet", Namespace: p.Namespace, Name: p.Name}
		class := render.Ref{Kind: "VirtualTargetClass", Namespace: p.Namespace, Name: p.Class}
		pool := &builtPool{name: p.Name, layers: slices.DeleteFunc(slices.Clone(layers), func(l *layer) bool {
			return marks[set][l.mark()] == "" && marks[class][l.mark()] == ""
		})}
		pools, byName[contract.Ref(p.Namespace, p.Name)] = append(pools, pool), pool
	}
	for _, object := range result.Objects {
		if pool := byName[metadataOf(object, "annotations")[contract.AnnotationPool]]; pool != nil {
			pool.objects = append(pool.objects, object)
		}
	}
	return pools
}

func metadataOf(object render.Object, field string) labels.Set {
	entries := labels.Set{}
	for key, value := range gjson.GetBytes(object.JSON, "metadata."+field).Map() {
		entries[key] = value.Str
	}
	return entries
}

func (l *layer) checkTarget(t target, pools []*builtPool, nodes []*yaml.RNode) finding.List {
	pattern, err := types.NewSelectorRegex(t.Selector)
	byLabels, labelErr := labels.Parse(t.LabelSelector)
	byAnnotations, annotationErr := labels.Parse(t.AnnotationSelector)
	if errors.Join(err, labelErr, annotationErr) != nil {
		return nil // a patch's would have failed the build, and a replacement's is no pattern
	}
	selectsRendered := slices.ContainsFunc(pools, func(pool *builtPool) bool {
		return slices.ContainsFunc(pool.objects, func(o render.Object) bool {
			group, version := resid.ParseGroupVersion(o.APIVersion)
			return pattern.MatchGvk(resid.Gvk{Group: group, Version: version, Kind: o.Kind}) &&
				(pattern.MatchName(o.Name) || (t.Kind != "" && pattern.MatchName(pool.name))) &&
				pattern.MatchNamespace(o.Namespace) &&
				byLabels.Matches(metadataOf(o, "labels")) && byAnnotations.Matches(metadataOf(o, "annotations"))
		})
	})
	selectsInput := slices.ContainsFunc(nodes, func(node *yaml.RNode) bool {
		annotations := node.GetAnnotations()
		names := append(strings.Split(annotations[konfig.ConfigAnnoDomain+"/previousNames"], ","), node.GetName())
		return pattern.MatchGvk(resid.GvkFromNode(node)) && slices.ContainsFunc(names, pattern.MatchName) &&
			byLabels.Matches(labels.Set(node.GetLabels())) && byAnnotations.Matches(labels.Set(annotations))
	})
	switch entry := cmp.Or(t.Name, t.Kind, t.LabelSelector); {
	case !selectsRendered:
		return nil
	case selectsInput:
		return finding.List{
			l.finding(finding.NotRendered, t.field, entry, "this leaves out the objects that jumpset renders",
				"to change those too, copy it to parameters.patches"),
		}
	default:
		return finding.List{l.finding(finding.PatchIgnored, t.field, entry,
			"this has no effect: it selects only objects that jumpset renders after kustomize has finished",
			patchRemedy)}
	}
}
