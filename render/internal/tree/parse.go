package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// SyntaxError is text that is not YAML. Line is 0 if the parser gave none.
type SyntaxError struct {
	Line    int
	Message string
}

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// An unquoted password that starts with * reads as an alias, so its name is secret.
var aliasName = regexp.MustCompile(`anchor '.*' `)

// Parse returns the documents of a YAML stream or a JSON value, less the empty
// ones, up to the first that does not parse.
func Parse(data []byte) ([]*yaml.Node, *SyntaxError) {
	// YAML parsers refuse some JSON, such as escaped surrogate pairs.
	if json.Valid(data) {
		reader := jsonReader{data: data, line: 1}
		return nonEmpty(nil, reader.read(gjson.ParseBytes(data), 0)), nil
	}
	// Joining files leaves their byte order marks inside the stream.
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n"))
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			parts := parserMessage.FindStringSubmatch(err.Error())
			line, _ := strconv.Atoi(parts[1])
			return documents, &SyntaxError{line, aliasName.ReplaceAllString(parts[2], "anchor ")}
		}
		documents = nonEmpty(documents, document.Content[0])
	}
}

func nonEmpty(documents []*yaml.Node, document *yaml.Node) []*yaml.Node {
	if document.ShortTag() == yaml.NodeTagNull {
		return documents
	}
	return append(documents, document)
}

// jsonReader turns valid JSON into YAML nodes with line numbers.
type jsonReader struct {
	data         []byte
	offset, line int
}

func (r *jsonReader) read(value gjson.Result, depth int) *yaml.Node {
	if value.Index > r.offset {
		r.line += bytes.Count(r.data[r.offset:value.Index], []byte("\n"))
		r.offset = value.Index
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Value: value.Raw}
	switch {
	case value.Type == gjson.String:
		node.Tag, node.Style, node.Value = yaml.NodeTagString, yaml.DoubleQuotedStyle, value.Str
	case value.Type == gjson.JSON && depth <= maxDepth:
		node.Kind, node.Value = yaml.SequenceNode, ""
		if value.IsObject() {
			node.Kind = yaml.MappingNode
		}
		value.ForEach(func(key, child gjson.Result) bool {
			if node.Kind == yaml.MappingNode {
				node.Content = append(node.Content, r.read(key, depth))
			}
			node.Content = append(node.Content, r.read(child, depth+1))
			return true
		})
	}
	return node
}
