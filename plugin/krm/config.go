package krm

import (
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/internal/settings"
	"github.com/jumpset/jumpset/render"
)

// configuration is a Render, whose settings are at the top, or a ConfigMap.
type configuration struct {
	yaml.TypeMeta `yaml:",inline"`
	Metadata      yaml.Node            `yaml:"metadata"`
	Data          map[string]yaml.Node `yaml:"data"`
	Rest          map[string]yaml.Node `yaml:",inline"`
}

// readConfig returns the options in a Render, in a ConfigMap or in nothing.
func readConfig(node *yaml.RNode) (render.Options, finding.List) {
	if node.IsNilOrEmpty() {
		return render.Options{}, nil
	}
	options, findings := decodeConfig(node)
	for i := range findings {
		findings[i].File, findings[i].Object = pathOf(node), refOf(node)
	}
	return options, findings
}

func decodeConfig(node *yaml.RNode) (options render.Options, findings finding.List) {
	remedy := fmt.Sprintf("write a %s %s, or a v1 ConfigMap", settings.APIVersion, settings.Kind)
	var config configuration
	if err := node.YNode().Decode(&config); err != nil {
		return options, settings.Fault("", "the function's configuration repeats a key or is not a map", remedy)
	}
	switch config.TypeMeta {
	case yaml.TypeMeta{APIVersion: settings.APIVersion, Kind: settings.Kind}:
		if config.Data != nil {
			findings = settings.Fault("data", "a Render has no data", "move its keys to the top level")
		}
		findings = append(findings, apply(&options, "", config.Rest)...)
	case yaml.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}:
		for _, name := range slices.Sorted(maps.Keys(config.Rest)) {
			findings = append(findings,
				settings.Fault(name, "a ConfigMap's settings belong under data", "move it there")...)
		}
		findings = append(findings, apply(&options, "data.", config.Data)...)
	default:
		findings = settings.Fault("kind", "this is not a configuration for jumpset", remedy)
	}
	return options, findings
}

func apply(options *render.Options, prefix string, fields map[string]yaml.Node) (findings finding.List) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var value string
		field := fields[name]
		if err := field.Decode(&value); err != nil {
			value = field.ShortTag() // no setting takes it
		}
		for _, found := range settings.Set(options, name, value) {
			found.Field = prefix + found.Field
			findings = append(findings, found)
		}
	}
	return findings
}
