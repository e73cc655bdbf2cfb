package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/internal/kustomize"
	"github.com/jumpset/jumpset/render"
)

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// build runs kustomize in process, with no plugins.
func (l *loader) build(kustomization string) error {
	files := &buildFiles{FileSystem: filesys.MakeFsOnDisk(), loader: l, kustomization: kustomization}
	before := len(l.findings)
	nodes, findings := kustomize.Load(files, filepath.Dir(kustomization), l.options.Root != "")
	// A file that was refused says more than kustomize's account of it.
	if len(l.findings) > before {
		return nil
	}
	for _, found := range findings {
		found.File = files.displayName(found.File)
		l.findings = append(l.findings, found)
	}
	for _, node := range nodes {
		l.documents = append(l.documents, render.Document{
			File: kustomization, Node: node, NoLines: true, Sources: files.sources,
		})
	}
	return nil
}

// buildFiles is the disk as kustomize sees it: within the loader's limits, and
// with a record of what was read, so that findings can have lines.
type buildFiles struct {
	filesys.FileSystem
	loader        *loader
	kustomization string
	sources       []render.Document
}

// maxBuilt bounds the documents of one build. kustomize compares each object with all the others.
const maxBuilt = 1300

var errRefused = errors.New("refused")

// ReadFile implements filesys.FileSystem.
func (f *buildFiles) ReadFile(path string) ([]byte, error) {
	resolved, err := realPath(path)
	if err != nil {
		return nil, err
	}
	name := f.displayName(path)
	if !f.loader.allows(resolved) {
		f.loader.report(finding.Outside, f.kustomization, name+" is outside the repository",
			"keep everything that the kustomization reads inside it")
		return nil, errRefused
	}
	file, err := os.Open(resolved)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := f.loader.read(name, file)
	if err != nil {
		return nil, err
	}
	// A generator may read any kind of file, so only an alias bomb is refused here.
	documents, findings := render.Parse(name, data)
	if findings.HasErrors() && findings[0].Code == finding.Limit.Name {
		f.loader.findings = append(f.loader.findings, findings...)
		return nil, errRefused
	}
	if !isKustomization(filepath.Base(path)) {
		f.sources = append(f.sources, documents...)
	}
	if len(f.sources) > maxBuilt {
		f.loader.report(finding.Limit, f.kustomization,
			fmt.Sprintf("the kustomization reads more than the limit of %d documents", maxBuilt),
			"split it between applications, or give jumpset the files without kustomize")
		return nil, errRefused
	}
	return data, nil
}

// displayName turns kustomize's absolute path into one like the user's own.
func (f *buildFiles) displayName(path string) string {
	dir := filepath.Dir(f.kustomization)
	resolved, _ := realPath(dir)
	if relative, err := filepath.Rel(resolved, path); err == nil {
		return filepath.Join(dir, relative)
	}
	return path
}
