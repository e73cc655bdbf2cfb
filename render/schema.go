package render

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// Schema returns a JSON Schema (draft 7) for the documents of a pool. It lets
// other kinds through, and classes of other provisioners. It checks each value
// by itself; only Render checks a set against its class.
func Schema() ([]byte, error) {
	ours := ofKind(spec.ClassKind)
	ours.Properties["spec"] = &jsonschema.Schema{
		Properties: map[string]*jsonschema.Schema{"provisioner": equal(contract.Provisioner)},
	}
	parameters := shape.Schema(reflect.TypeFor[spec.Parameters](), true)
	parameters.Types = append(parameters.Types, "null")
	parameters.Properties["overrides"].Items.Properties["parameters"].AllOf = []*jsonschema.Schema{
		definition("Parameters"),
	}

	return json.MarshalIndent(&jsonschema.Schema{
		Schema:      "http://json-schema.org/draft-07/schema#",
		Title:       "jumpset input",
		Description: "An ExporterSet, or a VirtualTargetClass of provisioner " + contract.Provisioner + ".",
		Definitions: map[string]*jsonschema.Schema{
			spec.SetKind:   resourceSchema[spec.Set](),
			spec.ClassKind: resourceSchema[spec.Class](),
			"Parameters":   parameters,
		},
		AllOf: []*jsonschema.Schema{
			{If: ofKind(spec.SetKind), Then: definition(spec.SetKind)}, {If: ours, Then: definition(spec.ClassKind)},
		},
	}, "", "  ")
}

func resourceSchema[Spec any]() *jsonschema.Schema {
	schema := shape.Schema(reflect.TypeFor[spec.Resource[Spec]](), false)
	schema.Properties["apiVersion"] = equal(spec.APIVersion)
	schema.Properties["spec"].Properties["parameters"].AllOf = []*jsonschema.Schema{definition("Parameters")}
	return schema
}

func ofKind(kind string) *jsonschema.Schema {
	return &jsonschema.Schema{
		Required: []string{"kind"}, Properties: map[string]*jsonschema.Schema{"kind": equal(kind)},
	}
}

func equal(value any) *jsonschema.Schema { return &jsonschema.Schema{Const: &value} }

func definition(name string) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/definitions/" + name}
}
