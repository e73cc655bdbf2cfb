package tree

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
)

// Read returns the tree of a document that a Budget admits. With lines false, the
// document's line numbers are not those of file.
func Read(log *Log, file string, document *yaml.Node, lines bool) *Node {
	if document.Kind == yaml.DocumentNode {
		document = document.Content[0]
	}
	root := &Node{File: file, Object: &Object{}}
	if lines {
		root.Line = document.Line
	}
	reader{log}.fill(root, document)
	*root.Object = Object{
		APIVersion: root.Value("apiVersion"), Kind: root.Value("kind"),
		Namespace: root.Value("metadata", "namespace"), Name: root.Value("metadata", "name"),
	}
	return root
}

type reader struct{ *Log }

func (r reader) fill(n *Node, source *yaml.Node) {
	if source.Kind == yaml.AliasNode {
		source = source.Alias
	}
	switch source.Kind {
	case yaml.MappingNode:
		r.fillMap(n, source)
	case yaml.SequenceNode:
		n.Kind, n.Children = List, make([]*Node, 0, len(source.Content))
		for _, item := range source.Content {
			r.fill(n.addChild("", item.Line), item)
		}
	default:
		r.fillScalar(n, source)
	}
}

func (r reader) fillMap(n *Node, source *yaml.Node) {
	n.Kind = Map
	seen := map[string]*Node{}
	var merges []*yaml.Node
	for i := 0; i+1 < len(source.Content); i += 2 {
		key, value := source.Content[i], source.Content[i+1]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			r.At(n).Report(finding.Syntax, "a key is a map or a list",
				"quote the value if it has braces, and expand any template before jumpset reads it")
			continue
		}
		if key.ShortTag() == yaml.MergeTag {
			merges = append(merges, value)
			continue
		}
		child := n.addChild(key.Value, key.Line)
		r.fill(child, value)
		if first := seen[key.Value]; first != nil {
			n.Children = n.Children[:len(n.Children)-1]
			r.At(child).Report(finding.Syntax, "duplicate key"+alsoAt(first),
				"keep one of them, or put --- between two objects")
			continue
		}
		seen[key.Value] = child
	}
	for _, merge := range merges {
		r.merge(n, merge, seen)
	}
}

// merge adds the keys of a << entry that n does not have yet.
func (r reader) merge(n *Node, source *yaml.Node, seen map[string]*Node) {
	merged := &Node{File: n.File, Line: n.Line, Object: n.Object, Key: "<<", parent: n}
	r.fill(merged, source)
	maps := []*Node{merged}
	if merged.Kind == List {
		maps = merged.Children
	}
	for _, m := range maps {
		if m.Kind != Map {
			r.At(merged).Report(finding.Syntax, "only maps can be merged", "give << an alias of a map")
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

var plainInteger = regexp.MustCompile(`^(0|[1-9]\d{0,14})$`)

func (r reader) fillScalar(n *Node, source *yaml.Node) {
	n.Kind, n.Text, n.spelling = String, source.Value, source.Value
	n.folded = source.Style&yaml.FoldedStyle != 0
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
		r.At(n).Reject(finding.Syntax, "the value has a YAML tag, which jumpset does not expand",
			"quote a value that starts with !")
		return
	}
	if n.Kind == Number && plainInteger.MatchString(n.Text) {
		return // most are, and decoding is slow
	}
	var value any
	err := source.Decode(&value)
	text, jsonErr := json.Marshal(value)
	if err != nil || jsonErr != nil {
		n.Kind = String
		r.At(n).Reject(finding.Syntax, "the value has no JSON form", "quote it")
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

// Embedded is for a document held in a string, whose problems have no file of their
// own. The tree is nil if it is past the budget, which with none is one of its own.
func Embedded(document *yaml.Node, budget *Budget) (*Node, *Log) {
	log := &Log{}
	if !cmp.Or(budget, &Budget{}).Admits(log, "", 0, document) {
		return nil, log
	}
	return Read(log, "", document, false), log
}
