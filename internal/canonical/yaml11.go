package canonical

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML11 rewrites JSON so that PyYAML reads back the same types. Go's
// emitters leave bare some strings that YAML 1.1 takes for something else, such
// as "=", and write floats, such as 1e+06, that it takes for strings.
func YAML11(text []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node11(tree)); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

var (
	word     = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	keyword  = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
	exponent = regexp.MustCompile(`^(-?\d+)(?:\.(\d+))?[eE]([-+]?)(\d+)$`)
)

func node11(value any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case map[string]any:
		n.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.Content = append(n.Content, node11(key), node11(value[key]))
		}
	case []any:
		n.Kind = yaml.SequenceNode
		for _, item := range value {
			n.Content = append(n.Content, node11(item))
		}
	case string:
		n.Value = value
		if !word.MatchString(value) || keyword.MatchString(value) {
			n.Style = yaml.DoubleQuotedStyle
		}
	case json.Number:
		n.Value = number11(value.String())
	case nil:
		n.Value = "null"
	default:
		n.Value = fmt.Sprint(value)
	}
	return n
}

// number11 gives an exponent the point and the sign that YAML 1.1 asks for.
func number11(text string) string {
	parts := exponent.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	sign := "+"
	if strings.Contains(parts[3], "-") {
		sign = "-"
	}
	return parts[1] + "." + parts[2] + "0e" + sign + parts[4]
}
