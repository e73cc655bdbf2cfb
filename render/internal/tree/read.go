package tree

import (
	"encoding/json"
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/code"
)

const (
	maxDepth = 200
	// maxExpansion bounds what aliases may add, in bytes of text plus nodeCost
	// for each value.
	maxExpansion = 16 << 20
	nodeCost     = 64
)

// Reader turns YAML nodes into Nodes. Its limit on alias expansion covers all
// the documents that it reads.
type Reader struct {
	Log *Log

	expanded int
}

// Read returns the tree of one document, or nil if it is past a limit. With
// lines false, the document's line numbers are not those of file.
func (r *Reader) Read(file string, document *yaml.Node, lines bool) *Node {
	if document.Kind == yaml.DocumentNode {
		document = document.Content[0]
	}
	root := &Node{File: file, Object: &Object{}}
	if lines {
		root.Line = document.Line
	}
	read := reading{Reader: r}
	read.fill(root, document, 0, false)
	if read.limit != "" {
		r.Log.At(root).Report(code.Limit, read.limit, "write the values out, or split the input")
		return nil
	}
	*root.Object = Object{
		APIVersion: root.Value("apiVersion"), Kind: root.Value("kind"),
		Namespace: root.Value("metadata", "namespace"), Name: root.Value("metadata", "name"),
	}
	return root
}

// reading is the state of one Read.
type reading struct {
	*Reader
	limit string
}

func (r *reading) fill(n *Node, source *yaml.Node, depth int, aliased bool) {
	if source.Kind == yaml.AliasNode {
		source, aliased = source.Alias, true
	}
	if aliased {
		r.expanded += nodeCost + len(n.Key) + len(source.Value)
	}
	switch {
	case r.limit != "":
	case depth > maxDepth:
		r.limit = fmt.Sprintf("values nest more than the limit of %d levels, or an alias contains itself", maxDepth)
	case aliased && r.expanded > maxExpansion:
		r.limit = fmt.Sprintf("aliases expand past the limit of %d MiB", maxExpansion>>20)
	case source.Kind == yaml.MappingNode:
		r.fillMap(n, source, depth, aliased)
	case source.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, item := range source.Content {
			r.fill(n.addChild("", item.Line), item, depth+1, aliased)
		}
	default:
		r.fillScalar(n, source)
	}
}

func (r *reading) fillMap(n *Node, source *yaml.Node, depth int, aliased bool) {
	n.Kind = Map
	seen := map[string]*Node{}
	var merges []*yaml.Node
	for i := 0; i+1 < len(source.Content); i += 2 {
		key, value := source.Content[i], source.Content[i+1]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			r.Log.At(n).Report(code.Syntax, "a key is a map or a list",
				"quote the value if it has braces, and expand any template before jumpset reads it")
			continue
		}
		if key.ShortTag() == yaml.MergeTag {
			merges = append(merges, value)
			continue
		}
		child := n.addChild(key.Value, key.Line)
		r.fill(child, value, depth+1, aliased)
		if first := seen[key.Value]; first != nil {
			n.Children = n.Children[:len(n.Children)-1]
			r.Log.At(child).Report(code.Syntax, "duplicate key"+alsoAt(first),
				"keep one of them, or put --- between two objects")
			continue
		}
		seen[key.Value] = child
	}
	for _, merge := range merges {
		r.merge(n, merge, seen, depth, aliased)
	}
}

// merge adds the keys of a << entry that n does not have yet.
func (r *reading) merge(n *Node, source *yaml.Node, seen map[string]*Node, depth int, aliased bool) {
	merged := &Node{File: n.File, Line: n.Line, Object: n.Object, Key: "<<", parent: n}
	r.fill(merged, source, depth+1, aliased)
	maps := []*Node{merged}
	if merged.Kind == List {
		maps = merged.Children
	}
	for _, m := range maps {
		if m.Kind != Map {
			if r.limit == "" {
				r.Log.At(merged).Report(code.Syntax, "only maps can be merged", "give << an alias of a map")
			}
			return
		}
		for _, child := range m.Children {
			if seen[child.Key] == nil {
				seen[child.Key], child.parent = child, n
				n.Children = append(n.Children, child)
			}
		}
	}
}

func (r *reading) fillScalar(n *Node, source *yaml.Node) {
	n.Kind, n.Text, n.spelling = String, source.Value, source.Value
	switch tag := source.ShortTag(); tag {
	case yaml.NodeTagString, "!!timestamp", "!!binary", yaml.MergeTag:
		return
	case yaml.NodeTagNull:
		n.Kind, n.Text = Null, "null"
		return
	case yaml.NodeTagBool:
		n.Kind = Bool
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		n.Kind = Number
	default:
		r.Log.At(n).Reject(code.Syntax, "the value has a YAML tag, which jumpset does not expand",
			"quote a value that starts with !")
		return
	}
	var value any
	err := source.Decode(&value)
	text, jsonErr := json.Marshal(value)
	if err != nil || jsonErr != nil {
		n.Kind = String
		r.Log.At(n).Reject(code.Syntax, "the value has no JSON form", "quote it")
		return
	}
	n.Text = string(text)
}

func (n *Node) addChild(key string, line int) *Node {
	child := &Node{Key: key, File: n.File, Object: n.Object, parent: n, index: len(n.Children)}
	if n.Line > 0 {
		child.Line = line
	}
	n.Children = append(n.Children, child)
	return child
}

func alsoAt(first *Node) string {
	if first.Line == 0 {
		return ""
	}
	return fmt.Sprintf(", first on line %d", first.Line)
}

// ReadEmbedded is Read for a document held in a string. Its problems have no
// file of their own, so they are returned for the caller to place.
func (r *Reader) ReadEmbedded(document *yaml.Node) (*Node, []Problem) {
	inner := Reader{Log: &Log{}, expanded: r.expanded}
	root := inner.Read("", document, false)
	r.expanded = inner.expanded
	return root, inner.Log.Problems()
}
