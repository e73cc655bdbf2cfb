package shape

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/jumpset/jumpset/render/internal/tree"
)

// Decode fills *into from the value at a place and reports every fault in it.
// What is absent or at fault gets its default.
func Decode(at tree.At, into any) {
	decoder{}.value(at, reflect.ValueOf(into).Elem(), Rule{})
}

// DecodePart is Decode for a value that another will be merged with, and so may
// lack required fields. Lists are never merged, so their items may not.
func DecodePart(at tree.At, into any) {
	decoder{partial: true}.value(at, reflect.ValueOf(into).Elem(), Rule{})
}

type decoder struct{ partial bool }

// value reports whether it set v.
func (d decoder) value(at tree.At, v reflect.Value, rule Rule) bool {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer:
		target := reflect.New(t.Elem())
		if !d.value(at, target.Elem(), rule) {
			return false
		}
		v.Set(target)
		return true
	case isScalar(t):
		return decodeScalar(at, v, rule)
	case t.Kind() == reflect.Struct:
		return d.object(at, v)
	case t.Kind() == reflect.Map:
		return d.mapping(at, v, rule)
	default:
		return list(at, v, rule)
	}
}

func (d decoder) object(at tree.At, v reflect.Value) bool {
	fields := Fields(v.Type())
	short, hasShorthand := shorthandField(v.Type())
	present := isPresent(at, v.Type())
	if hasShorthand && present && at.Node().Kind != tree.Map {
		return d.value(at, member(v, short), short.Rule)
	}
	ok := !present || expect(at, tree.Map)
	if ok {
		rejectUnknown(at, fields)
	}
	for _, field := range fields {
		d.field(at.Key(field.Name), v, field)
	}
	return ok
}

func (d decoder) field(at tree.At, owner reflect.Value, field Field) {
	present := isPresent(at, Bare(field.Type))
	if present && d.value(at, member(owner, field), field.Rule) {
		return
	}
	switch {
	case field.Default != "":
		if err := json.Unmarshal(field.DefaultJSON(), member(owner, field).Addr().Interface()); err != nil {
			panic(err) // a mistake in a struct tag, which any test meets
		}
	case field.Required && !d.partial:
		at.Error("required field is missing", "add it"+describe(field))
	case field.Type.Kind() == reflect.Struct && !isScalar(field.Type) && !present:
		decoder{partial: true}.object(at, member(owner, field)) // for the defaults inside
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

func rejectUnknown(at tree.At, fields []Field) {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	for _, child := range at.Node().Members() {
		if !slices.Contains(names, child.Key) {
			at.To(child).Reject("unknown field", tree.Suggest(child.Key, names))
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

func (d decoder) mapping(at tree.At, v reflect.Value, rule Rule) bool {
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
func list(at tree.At, v reflect.Value, rule Rule) bool {
	if !expect(at, tree.List) {
		return false
	}
	items := at.Node().Children
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Kind == tree.Null {
			at.To(item).Reject("the item is empty", "fill it in or remove it")
			continue
		}
		decoder{}.value(at.To(item), v.Index(i), rule)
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
		at.Reject(fmt.Sprintf("it has more than the limit of %d entries", limit), "shorten it")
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
	at.Reject("expected "+want.String()+", found "+got.String(), remedy)
	return false
}
