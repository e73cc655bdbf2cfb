package krm

import (
	"bytes"
	"fmt"
	"io"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// maxStream also has room for what earlier runs have left in a package, which is
// larger as YAML than the renderer's limit on JSON.
const maxStream = render.MaxInputBytes + 512<<20

// readStream refuses, before it is parsed, input that is sure to be too large.
func readStream(in io.Reader) (io.Reader, finding.List, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxStream+1))
	switch usersOwn := !bytes.Contains(data, []byte(contract.AnnotationPool)); {
	case len(data) > maxStream, usersOwn && len(data) > render.MaxInputBytes:
		return nil, tooLarge(), nil
	case usersOwn && render.CountLines(data) > render.MaxLines:
		return nil, overLimit(render.TooManyLines), nil
	}
	return bytes.NewReader(data), nil, err
}

// checkSize counts the text of the items that jumpset did not write.
func checkSize(items []*yaml.RNode) finding.List {
	size := 0
	for _, item := range items {
		if !isGenerated(item, render.All) {
			size += textSize(item.YNode())
		}
	}
	if size > render.MaxInputBytes {
		return tooLarge()
	}
	return nil
}

func textSize(node *yaml.Node) int {
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size += textSize(child)
	}
	return size
}

func tooLarge() finding.List {
	return overLimit(fmt.Sprintf("the input, apart from jumpset's own output, is over the limit of %d MiB",
		render.MaxInputBytes>>20))
}

func overLimit(message string) finding.List {
	return finding.List{finding.Limit.At("", "", message, "split it between packages")}
}
