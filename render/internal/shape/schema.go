package shape

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes what Decode accepts for type t, or a Partial decoder. It
// refuses nothing that they accept; they make some checks that it cannot.
func Schema(t reflect.Type, partial bool) *jsonschema.Schema {
	return within(nil).schemaOf(t, Rule{}, partial)
}

// within are the structs that a value is inside of.
type within []reflect.Type

func (w within) schemaOf(t reflect.Type, rule Rule, partial bool) *jsonschema.Schema {
	switch t = Bare(t); {
	case slices.Contains(w, t):
		return &jsonschema.Schema{Types: []string{"object"}}
	case isScalar(t):
		return scalarSchema(t, rule)
	case t.Kind() == reflect.Struct:
		return append(w, t).objectSchema(t, partial)
	case t.Kind() == reflect.Map:
		values := w.schemaOf(t.Elem(), rule, partial)
		if t.Elem().Kind() == reflect.String {
			values.Types = append(values.Types, "boolean", "number")
		}
		return &jsonschema.Schema{Types: []string{"object"}, AdditionalProperties: orNull(values)}
	default:
		return &jsonschema.Schema{Types: []string{"array"}, Items: w.schemaOf(t.Elem(), rule, false)}
	}
}

func (w within) objectSchema(t reflect.Type, partial bool) *jsonschema.Schema {
	schema := &jsonschema.Schema{Types: []string{"object"}}
	if short, ok := shorthandField(t); ok {
		// Keywords apply only to values of their own type, so the two forms can share a schema.
		schema = w.schemaOf(short.Type, short.Rule, partial)
		schema.Types = append(schema.Types, "object")
	}
	schema.Properties = map[string]*jsonschema.Schema{}
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	for _, field := range Fields(t) {
		property := w.schemaOf(field.Type, field.Rule, partial)
		property.Description, property.Default = cmp.Or(field.Doc, upstreamDoc(t, field)), field.DefaultJSON()
		if field.Required && !partial {
			schema.Required = append(schema.Required, field.Name)
		} else {
			orUnset(property, Bare(field.Type))
		}
		schema.Properties[field.Name], schema.PropertyOrder = property, append(schema.PropertyOrder, field.Name)
	}
	return schema
}

// upstreamDoc is the description that upstream's generated code has for a field.
func upstreamDoc(t reflect.Type, field Field) string {
	for _, i := range field.index[:len(field.index)-1] {
		t = Bare(t.Field(i).Type)
	}
	documented, ok := reflect.Zero(t).Interface().(interface{ SwaggerDoc() map[string]string })
	if !ok {
		return ""
	}
	doc, _, _ := strings.Cut(documented.SwaggerDoc()[field.Name], "\n+") // markers for code generators follow
	return doc
}

func scalarSchema(t reflect.Type, rule Rule) *jsonschema.Schema {
	switch {
	case t == quantityType && rule.Format == formatSize:
		return &jsonschema.Schema{
			Types:   []string{"string", "number"},
			Pattern: quantityPattern.String(),
			Minimum: new(minSize.AsApproximateFloat64()),
		}
	case t == quantityType:
		return &jsonschema.Schema{
			Types: []string{"string", "number"}, Pattern: quantityPattern.String(), Minimum: new(0.0),
		}
	case t == durationType:
		return &jsonschema.Schema{
			Types:   []string{"string", "integer"},
			Pattern: durationPattern.String(),
			Minimum: new(0.0),
			Maximum: new(0.0),
		}
	case t == intOrStringType:
		return &jsonschema.Schema{Types: []string{"integer", "string"}}
	case decodesItself(t):
		return &jsonschema.Schema{}
	case t.Kind() == reflect.Bool:
		return &jsonschema.Schema{Types: []string{"boolean", "string"}, Pattern: booleanPattern.String()}
	case t.Kind() != reflect.String:
		low, high := rule.bounds(t)
		return &jsonschema.Schema{
			Types:   []string{"integer", "string"},
			Pattern: integerPattern.String(),
			Minimum: new(float64(low)),
			Maximum: new(float64(high)),
		}
	}
	schema := &jsonschema.Schema{Types: []string{"string"}}
	for _, value := range rule.Values(t) {
		schema.Enum = append(schema.Enum, value)
	}
	if rule.Format != "" {
		schema.Pattern = patterns[rule.Format]().String()
	}
	return schema
}

func orNull(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema.Types != nil {
		schema.Types = append(schema.Types, "null")
	}
	if schema.Enum != nil {
		schema.Enum = append(schema.Enum, nil)
	}
	return schema
}

func orUnset(schema *jsonschema.Schema, t reflect.Type) {
	if isText(t) && schema.Enum != nil {
		schema.Enum = append(schema.Enum, "")
	}
	if isText(t) && schema.Pattern != "" {
		schema.Pattern += "|^$"
	}
	orNull(schema)
}
