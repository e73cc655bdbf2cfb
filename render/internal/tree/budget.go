package tree

import (
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
)

const (
	maxDepth = 200
	// maxExpansion bounds what aliases may add, in bytes of text plus nodeCost
	// for each value.
	maxExpansion = 16 << 20
	nodeCost     = 64
)

// Budget is the limit on alias expansion, for all the documents of one run.
type Budget struct{ expanded int }

// Admits says whether a document is within the limits, and else reports it at a line.
func (b *Budget) Admits(log *Log, file string, line int, document *yaml.Node) bool {
	excess := b.spend(document, 0, false)
	if excess != "" {
		log.At(&Node{File: file, Line: line, Object: &Object{}}).Report(finding.Limit, excess,
			"write the values out, or split the input")
	}
	return excess == ""
}

func (b *Budget) spend(node *yaml.Node, depth int, aliased bool) (excess string) {
	if node.Kind == yaml.AliasNode {
		node, aliased = node.Alias, true
	}
	if aliased {
		b.expanded += nodeCost + len(node.Value)
	}
	switch {
	case depth > maxDepth:
		return fmt.Sprintf("values nest more than the limit of %d levels, or an alias contains itself", maxDepth)
	case aliased && b.expanded > maxExpansion:
		return fmt.Sprintf("aliases expand past the limit of %d MiB", maxExpansion>>20)
	case node.Kind == yaml.DocumentNode:
		depth--
	}
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey && child.Kind == yaml.ScalarNode {
			if aliased {
				b.expanded += len(child.Value)
			}
		} else if excess = b.spend(child, depth+1, aliased); excess != "" {
			break
		}
	}
	return excess
}
