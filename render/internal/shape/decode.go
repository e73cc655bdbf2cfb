package shape

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Decode fills *into from the value at a place and reports every fault in it.
// What is absent or at fault gets its default.
func Decode(at tree.At, into any) { Decoder{}.Decode(at, into) }

// Decoder is Decode with choices.
type Decoder struct {
	// Partial is for a value that another will be merged with, and so may lack
	// required fields. Lists are never merged, so their items may not.
	Partial bool
	// Unknown, if set, deals with a field that is none of the known ones.
	Unknown func(field tree.At, known []string)
	// Unlisted, if set, is the code for a value that is not on its field's list.
	// Where that code is accepted, the value is kept.
	Unlisted finding.Code
}

// Decode is the function of that name, with d's choices.
func (d Decoder) Decode(at tree.At, into any) { d.value(at, reflect.ValueOf(into).Elem(), Rule{}) }

// value reports whether it set v.
func (d Decoder) value(at tree.At, v reflect.Value, rule Rule) bool {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer:
		target := reflect.New(t.Elem())
		if !d.value(at, target.Elem(), rule) {
			return false
		}
		v.Set(target)
		return true
	case isScalar(t):
		return d.scalar(at, v, rule)
	case t.Kind() == reflect.Struct:
		return d.object(at, v)
	case t.Kind() == reflect.Map:
		return d.mapping(at, v, rule)
	default:
		return d.list(at, v, rule)
	}
}

func (d Decoder) object(at tree.At, v reflect.Value) bool {
	fields := Fields(v.Type())
	short, hasShorthand := shorthandField(v.Type())
	present := isPresent(at, v.Type())
	if hasShorthand && present && at.Node().Kind != tree.Map {
		return d.value(at, member(v, short), short.Rule)
	}
	ok := !present || expect(at, tree.Map)
	if ok {
		d.unknown(at, fields)
	}
	for _, field := range fields {
		d.field(at.Key(field.Name), v, field)
	}
	return ok
}

func (d Decoder) field(at tree.At, owner reflect.Value, field Field) {
	present := isPresent(at, Bare(field.Type))
	if present && d.value(at, member(owner, field), field.Rule) {
		return
	}
	switch {
	case field.Default != "":
		if err := json.Unmarshal(field.DefaultJSON(), member(owner, field).Addr().Interface()); err != nil {
			panic(err) // a mistake in a struct tag, which any test meets
		}
	case field.Required && !d.Partial:
		at.Report(finding.MissingField, "required field is missing", "add it"+describe(field))
	case field.Type.Kind() == reflect.Struct && !isScalar(field.Type) && !present:
		Decoder{Partial: true}.object(at, member(owner, field)) // for the defaults inside
	}
}

// isPresent takes "" for unset only where text is expected. Elsewhere it is
// likelier to be a variable that was not filled in.
func isPresent(at tree.At, t reflect.Type) bool {
	return at.Given() || (!isText(t) && at.Node() != nil && at.Node().Kind != tree.Null)
}

func isText(t reflect.Type) bool { return t.Kind() == reflect.String || t == quantityType }

func describe(field Field) string {
	if field.Doc == "" {
		return ""
	}
	return " (" + firstSentence(field.Doc) + ")"
}

func (d Decoder) unknown(at tree.At, fields []Field) {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	for _, child := range at.Node().Members() {
		switch {
		case slices.Contains(names, child.Key):
		case d.Unknown != nil:
			d.Unknown(at.To(child), names)
		default:
			at.To(child).Reject(finding.UnknownField, "unknown field", tree.Suggest(child.Key, names))
		}
	}
}

// member is a field of v, with any embedded pointer on the way filled in.
func member(v reflect.Value, field Field) reflect.Value {
	for _, i := range field.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

func (d Decoder) mapping(at tree.At, v reflect.Value, rule Rule) bool {
	if !expect(at, tree.Map) {
		return false
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, child := range at.Node().Children {
		item := reflect.New(v.Type().Elem()).Elem()
		switch {
		case child.Kind == tree.Null:
			continue
		case item.Kind() == reflect.String && (child.Kind == tree.Bool || child.Kind == tree.Number) && child.Plain():
			item.SetString(child.Text) // a label such as `virtual: true`
		case !d.value(at.To(child), item, rule):
			continue
		}
		v.SetMapIndex(reflect.ValueOf(child.Key).Convert(v.Type().Key()), item)
	}
	return true
}

// list keeps an item that is at fault, so that indexes stay those of the input.
func (d Decoder) list(at tree.At, v reflect.Value, rule Rule) bool {
	if !expect(at, tree.List) {
		return false
	}
	d.Partial = false
	items := at.Node().Children
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Kind == tree.Null {
			at.To(item).Reject(finding.InvalidValue, "the item is empty", "fill it in or remove it")
			continue
		}
		d.value(at.To(item), v.Index(i), rule)
	}
	return true
}

// maxEntries keeps checks that compare entries with each other quick. A list may
// have one for each replica.
var maxEntries = map[tree.Kind]int{tree.Map: 1_000, tree.List: 10_000}

// expect never repeats the value, which may be secret.
func expect(at tree.At, want tree.Kind) bool {
	got := at.Node().Kind
	if limit := maxEntries[got]; got == want && len(at.Node().Children) > limit {
		at.Reject(finding.Limit, fmt.Sprintf("it has more than the limit of %d entries", limit), "shorten it")
		return false
	}
	if got == want {
		return true
	}
	remedy := "write " + want.String()
	switch {
	case want == tree.String && (got == tree.Map || got == tree.List):
		remedy = "quote it, or put | after the colon to start a block of text"
	case want == tree.String:
		remedy = "quote it"
	case want == tree.List:
		remedy = "write each item on its own line, after a dash"
	case want == tree.Map:
		remedy = "write key: value pairs below it"
	}
	at.Reject(finding.InvalidValue, "expected "+want.String()+", found "+got.String(), remedy)
	return false
}
