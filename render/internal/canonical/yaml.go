package canonical

import (
	"strconv"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v2"
)

// YAML returns JSON as kubectl would print it. It feeds the same YAML 1.1
// emitter as sigs.k8s.io/yaml does, but skips that package's costly trip
// through a YAML parser.
func YAML(data []byte) []byte {
	text, err := yaml.Marshal(ordered(gjson.ParseBytes(data)))
	if err != nil {
		panic(err) // every JSON value has a YAML form
	}
	return text
}

func ordered(value gjson.Result) any {
	switch {
	case value.IsObject():
		members := make(yaml.MapSlice, 0, 4)
		value.ForEach(func(key, member gjson.Result) bool {
			members = append(members, yaml.MapItem{Key: key.Str, Value: ordered(member)})
			return true
		})
		return members
	case value.IsArray():
		items := []any{}
		value.ForEach(func(_, item gjson.Result) bool {
			items = append(items, ordered(item))
			return true
		})
		return items
	case value.Type == gjson.Number:
		// A float64 would round large integers, and print others as 1e+06.
		if whole, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
			return whole
		}
	}
	return value.Value()
}
