// Package canonical gives equal values equal bytes, whatever the order of Go
// fields or of the user's keys. Names are hashed from those bytes, so the form
// may never change. It knows nothing of pools.
package canonical

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Object encodes an API object or a part of one, without the nulls and empty
// structs that Go types add and that Argo CD would see as drift.
func Object(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // API types hold nothing that can fail to encode
	}
	return rewrite(make([]byte, 0, len(data)), gjson.ParseBytes(data), true)
}

// Sorted orders the keys of a user's JSON and drops nothing.
func Sorted(data []byte) []byte {
	return rewrite(make([]byte, 0, len(data)), gjson.ParseBytes(data), false)
}

type member struct {
	key, rawKey string
	value       gjson.Result
}

func rewrite(out []byte, value gjson.Result, prune bool) []byte {
	switch {
	case value.IsObject():
		return append(rewriteMembers(append(out, '{'), value, prune), '}')
	case value.IsArray():
		out = append(out, '[')
		value.ForEach(func(_, item gjson.Result) bool {
			out = rewrite(separate(out), item, prune)
			return true
		})
		return append(out, ']')
	default:
		return append(out, value.Raw...)
	}
}

func rewriteMembers(out []byte, object gjson.Result, prune bool) []byte {
	members := make([]member, 0, 12)
	object.ForEach(func(key, value gjson.Result) bool {
		members = append(members, member{key.Str, key.Raw, value})
		return true
	})
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	for _, m := range members {
		start := len(out)
		out = append(append(separate(out), m.rawKey...), ':')
		valueStart := len(out)
		out = rewrite(out, m.value, prune)
		if prune && isNoise(m.key, out[valueStart:]) {
			out = out[:start]
		}
	}
	return out
}

func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

// isNoise spares other empty maps, which have meaning: `masquerade: {}`.
func isNoise(key string, value []byte) bool {
	switch key {
	case "status", "metadata", "resources", "loadBalancer":
		if bytes.Equal(value, []byte("{}")) {
			return true
		}
	}
	return bytes.Equal(value, []byte("null"))
}
