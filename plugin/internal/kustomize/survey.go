package kustomize

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
)

// survey reads a kustomization and all below it before kustomize does, because
// kustomize fetches URLs and runs git without asking its file system.
type survey struct {
	fs filesys.FileSystem
	// confined refuses whatever is not in the file system.
	confined bool
	seen     map[filesys.ConfirmedDir]bool
	findings finding.List
	// layers are those visited, each after those that it includes.
	layers []*layer
}

// layer is one kustomization.
type layer struct {
	types.Kustomization
	dir  filesys.ConfirmedDir
	file string
	text []byte
	top  bool
}

// visit checks the kustomization in path, and returns it without jumpset's own
// transformer. It returns nil if there is none to check.
func (s *survey) visit(path string, top bool) *layer {
	dir, err := filesys.ConfirmDir(s.fs, path)
	if err != nil || s.seen[dir] {
		return nil
	}
	s.seen[dir] = true
	l := s.read(dir)
	if l == nil {
		return nil
	}
	l.top = top
	if len(l.HelmCharts)+len(l.HelmChartInflationGenerator) > 0 {
		s.report(l, "helmCharts", "", "jumpset does not run Helm",
			"commit the output of `helm template`, or give the chart an Application of its own")
	}
	for field, entries := range l.paths() {
		for _, entry := range entries {
			s.checkLocal(l, field, entry)
		}
	}
	s.checkPlugins(l)
	//nolint:staticcheck // kustomize still reads bases.
	for _, entry := range slices.Concat(l.Resources, l.Bases, l.Components) {
		s.visit(l.resolve(entry), false)
	}
	s.layers = append(s.layers, l)
	return l
}

func (s *survey) read(dir filesys.ConfirmedDir) *layer {
	var found *layer
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		l := &layer{dir: dir, file: dir.Join(name)}
		var err error
		if l.text, err = s.fs.ReadFile(l.file); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = l.Unmarshal(l.text)
		}
		if err != nil {
			s.report(l, "", "", explain(err), "correct the kustomization")
			return nil
		}
		if found != nil {
			s.report(l, "", "", "the directory also has "+filepath.Base(found.file), "keep one of them")
			return nil
		}
		found = l
	}
	return found
}

// resolve returns the path of an entry.
func (l *layer) resolve(entry string) string {
	if filepath.IsAbs(entry) {
		return entry
	}
	return l.dir.Join(entry)
}

func (s *survey) report(l *layer, field, entry, message, remedy string) {
	s.findings = append(s.findings, l.finding(finding.Kustomization, field, entry, message, remedy))
}

// finding is at the line of entry, or of field if entry is empty.
func (l *layer) finding(c finding.Code, field, entry, message, remedy string) finding.Finding {
	found := c.At(l.file, field, message, remedy)
	if document, err := yaml.Parse(string(l.text)); err == nil && document.YNode().Kind == yaml.MappingNode {
		if at := document.Field(field); at != nil {
			found.Line = cmp.Or(lineOf(at.Value.YNode(), entry), at.Key.YNode().Line)
		}
	}
	return found
}

func lineOf(node *yaml.Node, value string) int {
	if node.Kind == yaml.ScalarNode && node.Value == value {
		return node.Line
	}
	for _, child := range node.Content {
		if line := lineOf(child, value); line > 0 {
			return line
		}
	}
	return 0
}
