package spec

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/jumpset/jumpset/internal/canonical"
)

// Object is a rendered object of any kind.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// Built is an Object with the fields that its Go type is too old to have.
type Built struct {
	Object
	Newer []Field
}

// Field is a value and the JSON pointer to its place.
type Field struct {
	Path  string
	Value json.RawMessage
}

// Kind is the object's kind.
func (b Built) Kind() string { return b.GetObjectKind().GroupVersionKind().Kind }

// JSON is the whole object, in canonical form.
func (b Built) JSON() []byte {
	data := canonical.Object(b.Object)
	if len(b.Newer) == 0 {
		return data
	}
	additions := make(jsonpatch.Patch, len(b.Newer))
	for i, field := range b.Newer {
		additions[i] = jsonpatch.Operation{
			"op": new(json.RawMessage(`"add"`)), "path": new(json.RawMessage(canonical.Object(field.Path))),
			"value": &field.Value,
		}
	}
	options := jsonpatch.NewApplyOptions()
	options.EnsurePathExistsOnAdd = true // the parent may have had no other field
	data, err := additions.ApplyWithOptions(data, options)
	if err != nil {
		panic(err) // each path was read from this object
	}
	return canonical.Sorted(data)
}
