// Package source reads render's input from files, directories and
// kustomizations. It knows nothing of pools.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// Options say where Load may read.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Root, if set, is a directory that no path or link may lead out of.
	Root string
	// Skip, if set, lists directories to leave out when reading recursively.
	Skip []string
}

// Load reads each path: a file, "-", or a directory. A directory with a
// kustomization is built; any other is read recursively for .yaml, .yml and
// .json files, less those whose names start with a dot and those with Argo CD's
// skip marker.
//
// Faults in the content are findings, for render.Options.Earlier. The error is
// for a path that cannot be read at all.
func Load(paths []string, options Options) ([]render.Document, finding.List, error) {
	l := &loader{options: options, seen: map[string]bool{}, room: render.MaxInputBytes}
	for _, dir := range options.Skip {
		if resolved, err := realPath(dir); err == nil {
			l.skip = append(l.skip, resolved)
		}
	}
	for _, path := range paths {
		if err := l.load(path, false); errors.Is(err, errTooLarge) {
			break
		} else if err != nil {
			return nil, nil, err
		}
	}
	return l.documents, l.findings, nil
}

var errTooLarge = fmt.Errorf("the input is over the limit of %d MiB", render.MaxInputBytes>>20)

type loader struct {
	options Options
	skip    []string
	// seen holds real paths, so that nothing is read twice and links cannot loop.
	seen  map[string]bool
	room  int
	lines int

	documents []render.Document
	findings  finding.List
}

// load reads a path that the user gave, or one that was found in a directory.
func (l *loader) load(path string, found bool) error {
	if path == "-" {
		return l.parse("<stdin>", l.options.Stdin, false)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() && isKustomization(filepath.Base(path)) {
		return l.load(filepath.Dir(path), found)
	}
	// A pipe, as from the shell's <(...), has no real path.
	if info.Mode()&fs.ModeNamedPipe == 0 || l.options.Root != "" {
		if first, err := l.visit(path); err != nil || !first {
			return err
		}
	}
	if info.IsDir() {
		return l.loadDirectory(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return l.parse(path, file, found)
}

// visit reports whether a path is allowed and has not been read yet.
func (l *loader) visit(path string) (bool, error) {
	resolved, err := realPath(path)
	if err != nil || l.seen[resolved] {
		return false, err
	}
	l.seen[resolved] = true
	if !l.allows(resolved) {
		l.report(finding.Outside, path, "this leads out of the repository", "replace the link with the file itself")
		return false, nil
	}
	return true, nil
}

// allows reports whether a real path is inside Options.Root.
func (l *loader) allows(resolved string) bool {
	if l.options.Root == "" {
		return true
	}
	root, err := realPath(l.options.Root)
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(root, resolved)
	return err == nil && filepath.IsLocal(relative)
}

func (l *loader) loadDirectory(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return isKustomization(e.Name()) }); i >= 0 {
		return l.build(filepath.Join(dir, entries[i].Name()))
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); l.wanted(path) {
			if err := l.load(path, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// wanted follows links to directories, since a pool that went unread would be pruned.
func (l *loader) wanted(path string) bool {
	if strings.HasPrefix(filepath.Base(path), ".") {
		return false
	}
	extension := strings.ToLower(filepath.Ext(path))
	manifest := slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
	info, err := os.Stat(path)
	if err != nil {
		return manifest || extension == "" // a broken link may have led to a pool, so load reports it
	}
	if info.IsDir() {
		resolved, _ := realPath(path)
		return !slices.Contains(l.skip, resolved)
	}
	return manifest && info.Mode().IsRegular()
}

func (l *loader) parse(name string, r io.Reader, found bool) error {
	data, err := l.read(name, r)
	if err != nil {
		return err
	}
	documents, findings := render.Parse(name, data)
	if before, _, marked := bytes.Cut(data, []byte(skipMarker)); marked && found {
		if !slices.ContainsFunc(documents, mustNotVanish) && (!findings.HasErrors() || !keptKind.Match(data)) {
			return nil
		}
		findings = append(findings, finding.Finding{
			Severity: finding.Note, Code: finding.SkipMarker.Name,
			File: name, Line: bytes.Count(before, []byte("\n")) + 1,
			Message: "the file is read despite this marker, since Argo CD would prune the pool, the VM or the disk in it",
			Remedy:  "remove the marker, or move the file out of the path",
		})
	}
	l.documents, l.findings = append(l.documents, documents...), append(l.findings, findings...)
	return nil
}

// skipMarker, anywhere in a file, keeps Argo CD's directory source from reading it.
const skipMarker = "+argocd:skip-file-rendering"

// keptKind matches in the text of what Argo CD must not prune by accident.
var keptKind = regexp.MustCompile(
	`\bkind\W+(ExporterSet|VirtualTargetClass|VirtualMachine|DataVolume|PersistentVolumeClaim|Namespace)\b`)

func mustNotVanish(document render.Document) bool {
	node := document.Node
	return node.YNode().Kind == yaml.MappingNode && node.GetApiVersion() != "" && node.GetName() != "" &&
		keptKind.MatchString("kind: "+node.GetKind())
}

// read counts what it returns against the limit on all input together.
func (l *loader) read(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(l.room)+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	const remedy = "move files that are no manifests out of it, or split it between applications"
	switch l.room, l.lines = l.room-len(data), l.lines+render.CountLines(data); {
	case l.room < 0:
		l.report(finding.Limit, name, errTooLarge.Error(), remedy)
	case l.lines > render.MaxLines:
		l.report(finding.Limit, name, render.TooManyLines, remedy)
	default:
		return data, nil
	}
	return nil, errTooLarge
}

func (l *loader) report(c finding.Code, file, message, remedy string) {
	l.findings = append(l.findings, c.At(file, "", message, remedy))
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
