package krm

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/sjson"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/internal/kustomize"
	"github.com/jumpset/jumpset/plugin/internal/settings"
	"github.com/jumpset/jumpset/render"
)

// kustomizeID is on everything that kustomize gives a transformer.
const kustomizeID = "kustomize.config.k8s.io/id"

func fromKustomize(item *yaml.RNode) bool {
	return item.GetAnnotations(kustomizeID)[kustomizeID] != ""
}

// transform replaces the items with what they render to, or with nothing if
// there are errors.
func transform(items []*yaml.RNode, config *yaml.RNode) (answer, error) {
	options, findings := readConfig(config)
	if findings = append(findings, checkSize(items)...); findings.HasErrors() {
		return answer{findings: findings}, nil
	}
	// kustomize gives a generator nothing but its own configuration.
	if len(items) == 1 && config != nil && refOf(items[0]) == refOf(config) && !fromKustomize(items[0]) {
		return answer{findings: noResources()}, nil
	}
	final := items
	if slices.ContainsFunc(items, fromKustomize) {
		if final, findings = kustomize.Finish(items); findings.HasErrors() {
			return answer{findings: findings}, nil
		}
	}
	result := render.Render(documents(final), options)
	originals := map[*yaml.Node]*yaml.RNode{}
	for i, item := range final {
		if fromKustomize(items[i]) {
			originals[item.YNode()] = items[i]
		}
	}
	a := answer{findings: result.Findings}
	for _, object := range result.Objects {
		if object.Source != nil && originals[object.Source.Node.YNode()] != nil {
			var err error
			if object.JSON, err = unfinish(object.JSON, originals[object.Source.Node.YNode()]); err != nil {
				return answer{}, err
			}
		}
		a.rendered = append(a.rendered, object.JSON)
	}
	return a, nil
}

// noResources is an error even under allowEmpty: beside a generator, the sets
// would reach the cluster as they are.
func noResources() finding.List {
	return settings.Fault("", "kustomize gave jumpset no resources, as it does for a generator",
		"list the configuration under `transformers`, and the sets and classes under `resources`")
}

// unfinish gives an object that passes through its name and history back, which
// kustomize needs to repair the references that only its user's configuration knows.
func unfinish(object []byte, original *yaml.RNode) ([]byte, error) {
	history := original.GetAnnotations()
	maps.DeleteFunc(history, func(key, _ string) bool { return !strings.HasPrefix(key, konfig.ConfigAnnoDomain+"/") })
	object, err := annotate(object, history)
	if err != nil {
		return nil, err
	}
	return sjson.SetBytes(object, "metadata.name", original.GetName())
}
