package tree

// Merge lays over on top of base, as Jumpstarter lays a set's parameters over
// its class's: maps merge, and anything else replaces. So null unsets a value.
// Every value keeps its own position, and neither argument is changed.
func Merge(base, over *Node) *Node {
	if over == nil {
		return base
	}
	if base == nil || base.Kind != Map || over.Kind != Map {
		return over
	}
	merged := *base
	merged.Children = nil
	index := map[string]int{}
	for _, side := range []*Node{base, over} {
		for _, child := range side.Children {
			if i, ok := index[child.Key]; ok {
				merged.Children[i] = Merge(merged.Children[i], child)
				continue
			}
			index[child.Key] = len(merged.Children)
			merged.Children = append(merged.Children, child)
		}
	}
	return &merged
}

// Locate gives positions to a tree that has none, such as kustomize's output,
// from a source that it was built from. A value that an earlier call placed, or
// that source has with other content, is left alone.
func (n *Node) Locate(source *Node) {
	if source == nil || n.Kind != source.Kind || n.Text != source.Text {
		return
	}
	if n.Line == 0 {
		n.File, n.Line, n.folded = source.File, source.Line, source.folded
		if n.Kind == Null {
			n.spelling = source.spelling
		}
	}
	for i, child := range n.Children {
		if n.Kind == Map {
			child.Locate(source.Get(child.Key))
		} else if i < len(source.Children) {
			child.Locate(source.Children[i])
		}
	}
}
