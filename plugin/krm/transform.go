package krm

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/yaml"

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
func transform(items []*yaml.RNode, config *yaml.RNode) ([]*yaml.RNode, render.Findings, error) {
	options, findings := readConfig(config)
	if findings = append(findings, checkSize(items)...); findings.HasErrors() {
		return nil, findings, nil
	}
	// kustomize gives a generator nothing but its own configuration.
	if len(items) == 1 && config != nil && refOf(items[0]) == refOf(config) && !fromKustomize(items[0]) {
		return nil, noResources(), nil
	}
	final := items
	if slices.ContainsFunc(items, fromKustomize) {
		if final, findings = kustomize.Finish(items); findings.HasErrors() {
			return nil, findings, nil
		}
	}
	result := render.Render(documents(final), options)
	output := make([]*yaml.RNode, len(result.Objects))
	for i, object := range result.Objects {
		output[i] = object.Node()
		if object.Source == nil {
			continue
		}
		if at := slices.Index(final, object.Source.Node); at >= 0 && fromKustomize(items[at]) {
			if err := unfinish(output[i], items[at]); err != nil {
				return nil, nil, err
			}
		}
	}
	return output, result.Findings, nil
}

// noResources is an error even under allowEmpty: beside a generator, the sets
// would reach the cluster as they are.
func noResources() render.Findings {
	return settings.Fault("", "kustomize gave jumpset no resources, as it does for a generator",
		"list the configuration under `transformers`, and the sets and classes under `resources`")
}

// unfinish gives an object that passes through its name and history back, which
// kustomize needs to repair the references that only its user's configuration knows.
func unfinish(object, original *yaml.RNode) error {
	annotations := object.GetAnnotations()
	for key, value := range original.GetAnnotations() {
		if strings.HasPrefix(key, konfig.ConfigAnnoDomain+"/") {
			annotations[key] = value
		}
	}
	if err := object.SetAnnotations(annotations); err != nil {
		return err
	}
	return object.SetName(original.GetName())
}
