package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/jumpset/jumpset/internal/finding"
)

// remote matches what kustomize would download or clone, in lower case.
var remote = regexp.MustCompile(`^(git::|(https?|ssh|file):|[a-z][a-z0-9-]*@|github\.com[/:])`)

// paths returns, by field, every path that kustomize will open for a layer.
//
//nolint:staticcheck // kustomize still reads the deprecated fields.
func (l *layer) paths() map[string][]string {
	paths := map[string][]string{
		"resources": l.Resources, "bases": l.Bases, "components": l.Components,
		"crds": l.Crds, "configurations": l.Configurations, "openapi": {l.OpenAPI["path"]},
		"generators": l.Generators, "transformers": l.Transformers, "validators": l.Validators,
	}
	add := func(field string, entries ...string) { paths[field] = append(paths[field], entries...) }
	for _, patch := range l.Patches {
		add("patches", patch.Path)
	}
	for _, patch := range l.PatchesJson6902 {
		add("patchesJson6902", patch.Path)
	}
	for _, patch := range l.PatchesStrategicMerge {
		add("patchesStrategicMerge", string(patch))
	}
	for _, replacement := range l.Replacements {
		add("replacements", replacement.Path)
	}
	for _, generator := range l.ConfigMapGenerator {
		add("configMapGenerator", generatorPaths(generator.KvPairSources)...)
	}
	for _, generator := range l.SecretGenerator {
		add("secretGenerator", generatorPaths(generator.KvPairSources)...)
	}
	return paths
}

// builtin holds the fields in which kustomize's built-in plugins take a path.
type builtin struct {
	types.KvPairSources
	Path           string   `json:"path"`
	Paths          []string `json:"paths"`
	TargetFilePath string   `json:"targetFilePath"`
	Replacements   []struct {
		Path string `json:"path"`
	} `json:"replacements"`
}

func (b builtin) paths() []string {
	paths := slices.Concat(generatorPaths(b.KvPairSources), b.Paths, []string{b.Path, b.TargetFilePath})
	for _, replacement := range b.Replacements {
		paths = append(paths, replacement.Path)
	}
	return paths
}

func generatorPaths(sources types.KvPairSources) []string {
	paths := slices.Concat(sources.EnvSources, []string{sources.EnvSource})
	for _, source := range sources.FileSources {
		// A source is a path, or key=path.
		paths = append(paths, source[strings.Index(source, "=")+1:])
	}
	return paths
}

// checkLocal reports a path that is not in the file system. The message does
// not quote it, since a URL may hold a token.
func (s *survey) checkLocal(l *layer, field, path string) {
	if s.confined && remote.MatchString(strings.ToLower(path)) {
		s.findings = append(s.findings,
			l.finding(finding.Outside, field, path, "jumpset fetches nothing from outside the repository",
				"copy it in, for example with `kustomize localize`; if it is a local path, start it with ./"))
	}
}
