package render

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// OpenList returns the items of a List, with any List among them opened too, or else
// the node itself. So does kubectl.
func OpenList(node *yaml.Node) []*yaml.Node {
	kind, items := soleValue(node, "kind"), soleValue(node, "items")
	if kind == nil || items == nil || !strings.HasSuffix(kind.Value, "List") ||
		(items.Kind != yaml.SequenceNode && items.ShortTag() != yaml.NodeTagNull) {
		return []*yaml.Node{node}
	}
	var opened []*yaml.Node
	for _, item := range items.Content {
		// An alias is not opened further, since it may lead back here.
		if item.Kind == yaml.AliasNode {
			opened = append(opened, item.Alias)
		} else {
			opened = append(opened, OpenList(item)...)
		}
	}
	return opened
}

// soleValue is nil for a repeated key, which leaves that for the renderer to report.
func soleValue(node *yaml.Node, key string) (value *yaml.Node) {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			if value != nil {
				return nil
			}
			value = node.Content[i+1]
		}
	}
	return value
}
