package pin

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// file is one that has sets or classes.
type file struct {
	path, text string
	info       fs.FileInfo
	sources    []source
	edits      []edit
	// inFlow has the keys of maps that are written in braces.
	inFlow map[*yaml.Node]bool
}

// source is an image or a download. Its nodes have their positions in the file.
type source struct {
	// reference is the image's name, or the URL.
	reference *yaml.Node
	// For a URL, http is the map that has it, key is that one's key, and revision the value beside that, if any.
	http, key, revision *yaml.Node
}

func (s source) location() string {
	if s.http != nil {
		return s.reference.Value
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(s.reference.Value, "docker://"), "@")
	return name
}

// pin is what the file has now.
func (s source) pin() string {
	switch {
	case s.http == nil:
		return s.reference.Value
	case s.revision == nil:
		return ""
	}
	return s.revision.Value
}

func (f *file) position(s source) string { return fmt.Sprint(f.path, ":", s.reference.Line) }

var kinds = []string{"ExporterSet", "VirtualTargetClass"}

func open(path string) (*file, error) {
	text, err := os.ReadFile(path)
	info, statErr := os.Stat(path)
	if err := errors.Join(err, statErr); err != nil {
		return nil, err
	}
	f := &file{path: path, text: string(text), info: info, inFlow: map[*yaml.Node]bool{}}
	if !slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(f.text, kind) }) {
		return f, nil
	}
	for decoder := yaml.NewDecoder(strings.NewReader(f.text)); ; {
		var document yaml.Node
		// Decoding it further refuses an anchor that contains itself.
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil || document.Decode(new(any)) != nil {
			return nil, SourceError{fmt.Errorf("%s is not valid YAML, so no file was changed; `jumpset validate` says where", path)}
		}
		f.noteStyles(&document)
		f.findIn(document.Content[0])
	}
}

func (f *file) noteStyles(n *yaml.Node) {
	for _, child := range n.Content {
		f.inFlow[child] = n.Style&yaml.FlowStyle != 0
		f.noteStyles(child)
	}
}

func (f *file) findIn(object *yaml.Node) {
	if _, items := member(object, "items"); items != nil {
		for _, item := range items.Content {
			f.findIn(item)
		}
	}
	if _, kind := member(object, "kind"); kind != nil && slices.Contains(kinds, kind.Value) {
		f.findInParameters(at(object, "spec", "parameters"))
		for _, override := range elements(at(object, "spec", "parameters", "overrides")) {
			f.findInParameters(at(override, "parameters"))
		}
	}
}

func (f *file) findInParameters(parameters *yaml.Node) {
	f.add(source{reference: at(parameters, "image")})
	storage := at(parameters, "storage")
	disks := slices.Concat([]*yaml.Node{storage}, elements(at(storage, "disks")),
		elements(at(storage, "prepare", "disks")), elements(at(parameters, "disks")))
	for _, disk := range disks {
		f.add(source{reference: at(disk, "containerDisk", "image")})
		f.add(source{reference: at(disk, "source", "registry", "image")})
		if url := at(disk, "source", "registry", "url"); url != nil && strings.HasPrefix(url.Value, "docker://") {
			f.add(source{reference: url})
		}
		key, http := member(at(disk, "source"), "http")
		f.add(source{at(http, "url"), http, key, at(disk, "source", "revision")})
	}
}

// add takes a source once, however many aliases lead to it.
func (f *file) add(s source) {
	known := slices.ContainsFunc(f.sources,
		func(other source) bool { return other.reference == s.reference && other.key == s.key })
	if s.reference != nil && s.reference.ShortTag() == yaml.NodeTagString && !known {
		f.sources = append(f.sources, s)
	}
}

func resolved(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// member looks in a map, and then in those that it merges.
func member(n *yaml.Node, name string) (key, value *yaml.Node) {
	if n = resolved(n); n == nil || n.Kind != yaml.MappingNode {
		return nil, nil
	}
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == name {
			return pair[0], resolved(pair[1])
		} else if pair[0].ShortTag() == yaml.MergeTag {
			if merged = pair[1:]; pair[1].Kind == yaml.SequenceNode {
				merged = pair[1].Content
			}
		}
	}
	for _, other := range merged {
		if key, value := member(other, name); key != nil {
			return key, value
		}
	}
	return nil, nil
}

func at(n *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		_, n = member(n, name)
	}
	return n
}

// elements has a list's items, or a map's keys and values.
func elements(n *yaml.Node) []*yaml.Node {
	if n = resolved(n); n == nil {
		return nil
	}
	return slices.Clone(n.Content)
}
