// Package shape reads Go types as a description of valid input. Decoding, the
// JSON Schema and the reference page all come from that one description. It
// knows Kubernetes' and KubeVirt's types, and nothing of pools.
//
// These struct tags add to `json`:
//
//	doc       the description
//	default   the value of an absent field, in JSON (text may go unquoted)
//	required  "true" or "false"; otherwise a field without omitempty is required
//	enum      the allowed values, separated by commas
//	format    a key of formats
//	min, max  bounds of a number
//
// On a list or a map, the last three apply to its values.
package shape

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Rule restricts a scalar.
type Rule struct {
	Enum     []string
	Format   string
	Min, Max *int64
}

// Field is one key of a struct.
type Field struct {
	Name     string
	Type     reflect.Type
	Doc      string
	Default  string
	Required bool
	Rule     Rule

	index []int
}

// Shorthand is a struct that may also be written as the value of one field.
type Shorthand interface{ ShorthandFor() string }

var fieldCache sync.Map

// Fields lists the keys of a struct type, with those of embedded structs.
func Fields(t reflect.Type) []Field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]Field)
	}
	var fields []Field
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && name == "":
			for _, inner := range Fields(Bare(f.Type)) {
				inner.index = append([]int{f.Index[0]}, inner.index...)
				fields = append(fields, inner)
			}
		case name != "" && name != "-":
			// As in encoding/json, a field hides one of its name in an embedded struct.
			fields = slices.DeleteFunc(fields, func(inner Field) bool { return inner.Name == name })
			tag := f.Tag + " " + upstreamTags[t][name]
			fields = append(fields, Field{
				Name: name, Type: f.Type, index: f.Index,
				Doc: tag.Get("doc"), Default: tag.Get("default"), Rule: ruleOf(tag),
				Required: tag.Get("required") == "true" ||
					(tag.Get("required") == "" && !strings.Contains(options, "omit")),
			})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func ruleOf(tag reflect.StructTag) Rule {
	rule := Rule{Format: tag.Get("format")}
	if enum := tag.Get("enum"); enum != "" {
		rule.Enum = strings.Split(enum, ",")
	}
	if n, err := strconv.ParseInt(tag.Get("min"), 10, 64); err == nil {
		rule.Min = &n
	}
	if n, err := strconv.ParseInt(tag.Get("max"), 10, 64); err == nil {
		rule.Max = &n
	}
	return rule
}

// Values lists what a string of type t may be, or nothing if it is free.
func (r Rule) Values(t reflect.Type) []string {
	if r.Enum != nil {
		return r.Enum
	}
	return upstreamEnums[t]
}

// bounds are those of an integer of type t.
func (r Rule) bounds(t reflect.Type) (low, high int64) {
	low, high = math.MinInt32, math.MaxInt32
	if t.Kind() == reflect.Int64 {
		low, high = -1<<53, 1<<53
	}
	if reflect.Zero(t).CanUint() {
		low = 0
	}
	if r.Min != nil {
		low = *r.Min
	}
	if r.Max != nil {
		high = *r.Max
	}
	return low, high
}

// DefaultJSON is the field's default, or nil.
func (f Field) DefaultJSON() json.RawMessage {
	if f.Default == "" {
		return nil
	}
	if json.Valid([]byte(f.Default)) {
		return json.RawMessage(f.Default)
	}
	return json.RawMessage(strconv.Quote(f.Default))
}

// Bare is t without its pointer.
func Bare(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// shorthandField is the field that a bare value of type t stands for.
func shorthandField(t reflect.Type) (Field, bool) {
	if short, ok := reflect.Zero(t).Interface().(Shorthand); ok {
		for _, field := range Fields(t) {
			if field.Name == short.ShorthandFor() {
				return field, true
			}
		}
	}
	return Field{}, false
}

// decodesItself is true of types such as metav1.Time. KubeVirt's structs with a
// decoder of their own only tidy up after the usual one, which is not strict.
func decodesItself(t reflect.Type) bool {
	if strings.HasPrefix(t.PkgPath(), "kubevirt.io/") {
		return false
	}
	return t == bytesType || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// firstSentence is the start of a description, to go inside a sentence.
func firstSentence(doc string) string {
	sentence, _, _ := strings.Cut(strings.TrimSuffix(doc, "."), ". ")
	return strings.ToLower(sentence[:1]) + sentence[1:]
}
