package canonical

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v2"
)

// YAML returns JSON as kubectl would print it. It feeds the same YAML 1.1
// emitter as sigs.k8s.io/yaml does, but skips that package's costly trip
// through a YAML parser.
func YAML(data []byte) []byte {
	c := converter{data: data}
	text, err := yaml.Marshal(c.ordered(gjson.ParseBytes(data)))
	if err != nil {
		panic(err) // every JSON value has a YAML form
	}
	if c.mark != "" {
		return []byte(strings.NewReplacer(c.mark+"=", `"="`, c.mark+"<<", `"<<"`).Replace(string(text)))
	}
	return text
}

type converter struct {
	data []byte
	// mark goes before the strings that the emitter would leave bare, although
	// YAML 1.1 gives them a meaning. It has no way to be told to quote.
	mark string
}

func (c *converter) text(text string) string {
	if text != "=" && text != "<<" {
		return text
	}
	if c.mark == "" {
		c.mark = fmt.Sprintf("mark%.8x", sha256.Sum256(c.data))
	}
	return c.mark + text
}

func (c *converter) ordered(value gjson.Result) any {
	switch {
	case value.IsObject():
		members := make(yaml.MapSlice, 0, 4)
		value.ForEach(func(key, member gjson.Result) bool {
			members = append(members, yaml.MapItem{Key: c.text(key.Str), Value: c.ordered(member)})
			return true
		})
		return members
	case value.IsArray():
		items := []any{}
		value.ForEach(func(_, item gjson.Result) bool {
			items = append(items, c.ordered(item))
			return true
		})
		return items
	case value.Type == gjson.String:
		return c.text(value.Str)
	case value.Type == gjson.Number:
		// A float64 would round large integers, and print others as 1e+06.
		if whole, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
			return whole
		}
	}
	return value.Value()
}
