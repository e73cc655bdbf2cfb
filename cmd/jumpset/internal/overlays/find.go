package overlays

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
)

// layout is how some paths are made up. What cannot be read is left for the
// renderer to report.
type layout struct {
	// kustomizations are the directories that have one, and plain the paths given that are none.
	kustomizations, plain []string
	// seen, included and components hold real paths.
	seen, included, components map[string]bool
	// once says that some input cannot be read twice.
	once bool
}

func find(paths []string) *layout {
	l := &layout{seen: map[string]bool{}, included: map[string]bool{}, components: map[string]bool{}}
	for _, path := range paths {
		info, err := os.Stat(path)
		l.once = l.once || err != nil || path == "-" || (!info.IsDir() && !info.Mode().IsRegular())
		if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
			path = filepath.Dir(path)
		}
		if !l.visit(filepath.Clean(path)) {
			l.plain = append(l.plain, path)
		}
	}
	return l
}

// visit reports whether a path is a kustomization's directory.
func (l *layout) visit(path string) bool {
	kustomization := read(path)
	if resolved := resolve(path); !l.seen[resolved] {
		l.seen[resolved] = true
		if kustomization != nil {
			l.kustomizations = append(l.kustomizations, path)
			l.components[resolved] = kustomization.Kind == types.ComponentKind
			l.include(path, kustomization)
			return true
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") && !entry.Type().IsRegular() {
				l.visit(filepath.Join(path, entry.Name()))
			}
		}
	}
	return kustomization != nil
}

func (l *layout) include(dir string, kustomization *types.Kustomization) {
	kustomization.FixKustomization() // moves bases to resources
	for _, entry := range slices.Concat(kustomization.Resources, kustomization.Components) {
		path := resolve(filepath.Join(resolve(dir), entry))
		if inner := read(path); inner != nil && !l.included[path] {
			l.included[path] = true
			l.include(path, inner)
		}
	}
}

// overlays are the kustomizations that no other includes, if any includes another.
func (l *layout) overlays() []string {
	if l.once || len(l.included) == 0 || len(l.kustomizations)+len(l.plain) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.kustomizations), func(dir string) bool {
		return l.included[resolve(dir)] || l.components[resolve(dir)]
	})
}

func read(dir string) *types.Kustomization {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			var kustomization types.Kustomization
			_ = kustomization.Unmarshal(text)
			return &kustomization
		}
	}
	return nil
}

func resolve(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}
