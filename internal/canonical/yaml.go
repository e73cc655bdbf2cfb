package canonical

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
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
		return regexp.MustCompile(c.mark+`([0-9a-f]+)`).ReplaceAllFunc(text, func(marked []byte) []byte {
			meant, _ := hex.DecodeString(string(marked[len(c.mark):]))
			return strconv.AppendQuote(nil, string(meant))
		})
	}
	return text
}

// misread matches, among others, all that the emitter takes for text and YAML 1.1 does not: its
// two signs, numbers of any length or with only underscores, and times in any of their forms.
var misread = regexp.MustCompile(`^(=|<<|[-+]?0(b[01_]+|x[\da-fA-F_]+)|[-+]?\d[\d_]*(\.[\d_]*([eE][-+]\d+)?)?|\.[\d_]+|` +
	`\d{4}-\d\d?-\d\d?(([Tt]| +)\d\d?:\d\d:\d\d(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?)?)$`)

type converter struct {
	data []byte
	// mark goes before the strings that the emitter would leave bare, although
	// YAML 1.1 gives them a meaning. It has no way to be told to quote.
	mark string
}

func (c *converter) text(text string) string {
	if text == "" || !strings.ContainsRune("=<+-.0123456789", rune(text[0])) || !misread.MatchString(text) {
		return text
	}
	if c.mark == "" {
		c.mark = fmt.Sprintf("mark%.8x", sha256.Sum256(c.data))
	}
	return c.mark + hex.EncodeToString([]byte(text))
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
