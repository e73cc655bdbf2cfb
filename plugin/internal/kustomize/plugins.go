package kustomize

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/plugin/internal/settings"
)

// checkPlugins allows only kustomize's built-in plugins, and takes jumpset off
// the end of the build: rendering what is built comes to the same.
func (s *survey) checkPlugins(l *layer) {
	if last := len(l.Transformers) - 1; l.top && last >= 0 {
		if configs := s.configs(l, l.Transformers[last]); len(configs) == 1 && isJumpset(configs[0]) {
			l.Transformers = l.Transformers[:last]
		}
	}
	for field, entries := range map[string][]string{
		"generators": l.Generators, "transformers": l.Transformers, "validators": l.Validators,
	} {
		for _, entry := range entries {
			// What a directory builds to cannot be checked beforehand.
			if s.confined && s.fs.IsDir(l.resolve(entry)) {
				s.report(l, field, entry, "jumpset takes no plugin configuration from a directory",
					"list its files, or make it a component")
			}
			for _, config := range s.configs(l, entry) {
				s.checkPlugin(l, field, entry, config)
			}
		}
	}
}

func (s *survey) checkPlugin(l *layer, field, entry string, config *resource.Resource) {
	switch {
	case isJumpset(config):
		s.report(l, field, entry,
			"jumpset renders after the whole kustomization is built, so it cannot run at this step",
			"remove it, or make it the last of the top kustomization's `transformers`, in a file of its own")
	case config.GetApiVersion() != konfig.BuiltinPluginApiVersion || config.GetKind() == "HelmChartInflationGenerator":
		s.report(l, field, entry, "jumpset runs no plugin, and "+config.GetKind()+" is one",
			"remove it, or commit what it makes")
	default:
		var plugin builtin
		text, err := config.AsYAML()
		if err != nil || yaml.Unmarshal(text, &plugin) != nil {
			s.report(l, field, entry, config.GetKind()+" has a path that is not text", "correct it")
		}
		for _, path := range plugin.paths() {
			s.checkLocal(l, field, path)
		}
	}
}

// configs returns the plugin configurations that an entry holds or names, read
// as kustomize reads them. What cannot be read is left for kustomize to report.
func (s *survey) configs(l *layer, entry string) []*resource.Resource {
	factory := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())
	if inline, err := factory.NewResMapFromBytes([]byte(entry)); err == nil {
		return inline.Resources()
	}
	text, err := s.fs.ReadFile(l.resolve(entry))
	if err != nil {
		return nil
	}
	configs, err := factory.NewResMapFromBytes(text)
	if err != nil {
		return nil
	}
	return configs.Resources()
}

func isJumpset(config *resource.Resource) bool {
	if config.GetApiVersion() == settings.APIVersion && config.GetKind() == settings.Kind {
		return true
	}
	function, err := runtimeutil.GetFunctionSpec(&config.RNode)
	return err == nil && function != nil && slices.ContainsFunc([]string{function.Exec.Path, function.Container.Image},
		func(program string) bool { return strings.HasPrefix(path.Base(program), "jumpset") })
}
