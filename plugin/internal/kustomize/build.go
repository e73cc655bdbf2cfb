// Package kustomize runs kustomize in process for the adapters, so that a
// kustomization means the same under each of them. It knows nothing of pools
// beyond the fields in which they name other objects.
package kustomize

import (
	"encoding/json"
	"errors"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
)

// Load builds the kustomization in dir, up to where jumpset would run as its
// last transformer. It runs no plugin and no Helm. If confined, it fetches
// nothing either, so that all it reads goes through fs.
func Load(fs filesys.FileSystem, dir string, confined bool) ([]*yaml.RNode, finding.List) {
	s := &survey{fs: fs, confined: confined, seen: map[filesys.ConfirmedDir]bool{}}
	top := s.visit(dir, true)
	if len(s.findings) > 0 {
		return nil, s.findings
	}
	if top == nil {
		return nil, fault(dir, "the kustomization is a link to nothing", "correct the link")
	}
	marked := markLayers(s.layers)
	nodes, findings := build(fs, top, marked...)
	if len(findings) > 0 {
		return nil, findings
	}
	return nodes, findIgnored(marked, nodes)
}

// Finish returns the objects, in order, as they will be when the build that is
// calling a transformer ends: kustomize hashes generated names and repairs
// references only after every transformer has run.
func Finish(items []*yaml.RNode) ([]*yaml.RNode, finding.List) {
	fs, top := filesys.MakeFsInMemory(), &layer{dir: "/", file: "/kustomization.yaml"}
	top.Resources = []string{"items.yaml"}
	text, err := kio.StringAll(items)
	if err == nil {
		err = errors.Join(fs.WriteFile("/items.yaml", []byte(text)), fs.WriteFile(top.file, nil))
	}
	if err != nil {
		return nil, cannotBuild("", err)
	}
	return build(fs, top)
}

// build builds a layer. It and the others given count in place of their files.
func build(fs filesys.FileSystem, top *layer, others ...*layer) ([]*yaml.RNode, finding.List) {
	top.SortOptions = nil // the renderer has its own order, and krusty would print a warning
	top.Transformers = append(top.Transformers, saveHistory)
	files := rewritten{fs, map[string][]byte{}}
	for _, l := range append(others, top) {
		if files.texts[l.file] != nil {
			continue
		}
		if len(l.images()) > 0 {
			path, text := l.reachImages()
			files.texts[path] = text
		}
		text, err := json.Marshal(l.Kustomization)
		if err != nil {
			return nil, cannotBuild(l.file, err)
		}
		files.texts[l.file] = text
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, top.dir.String())
	if err != nil {
		return nil, cannotBuild(top.file, err, append(others, top)...)
	}
	nodes := built.ToRNodeSlice()
	objects := make([]object, len(nodes))
	for i, node := range nodes {
		if objects[i], err = takeHistory(node); err != nil {
			return nil, cannotBuild(top.file, err)
		}
	}
	if findings := repairReferences(objects, top.file); len(findings) > 0 {
		return nil, findings
	}
	return nodes, nil
}

// rewritten is a file system in which some files have other content.
type rewritten struct {
	filesys.FileSystem
	texts map[string][]byte
}

// CleanedAbs does not follow such a file if it is a link, so that ReadFile knows it.
func (r rewritten) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if r.texts[path] != nil {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return r.FileSystem.CleanedAbs(path)
}

func (r rewritten) ReadFile(path string) ([]byte, error) {
	if text := r.texts[path]; text != nil {
		return text, nil
	}
	return r.FileSystem.ReadFile(path)
}
