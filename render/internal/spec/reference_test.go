package spec

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/test/golden"
)

const referenceIntroduction = `# Parameters

<!-- Generated from render/internal/spec by make generate. -->

Every field that jumpset reads. ` + "`jumpset schema`" + ` gives the same to editors.

Parameters go under ` + "`spec.parameters`" + ` of a class or a set. The set's are laid over the
class's: maps merge, lists and other values replace, and ` + "`null`" + ` unsets. A type in
*italics* is KubeVirt's, CDI's or Kubernetes' own, with all its fields as of KubeVirt 1.6.0 and CDI 1.66.
[Input](input.md) has the rules for files, names and patches.
`

func TestTheReferenceIsCurrent(t *testing.T) {
	page := reference{t: t, expanded: map[reflect.Type]string{}}
	page.WriteString(referenceIntroduction)
	page.section("The target", shape.Fields(reflect.TypeFor[Parameters]())[:1])
	page.section("Machine", shape.Fields(reflect.TypeFor[Machine]()))
	page.section("Disks", shape.Fields(reflect.TypeFor[Disks]()))
	page.section("Networks and Services", shape.Fields(reflect.TypeFor[Networking]()))
	page.section("Guest set-up", shape.Fields(reflect.TypeFor[Guest]()))
	page.section("Placement", shape.Fields(reflect.TypeFor[Placement]()))
	page.section("Warm pools and rollouts", shape.Fields(reflect.TypeFor[Pooling]()))
	page.section("Exporter pod and patches", shape.Fields(reflect.TypeFor[Extras]()))
	for _, field := range shape.Fields(reflect.TypeFor[Parameters]()) {
		assert.Contains(t, page.String(), "| `"+field.Name+"` |")
	}
	page.section("ExporterSet spec", shape.Fields(reflect.TypeFor[Set]()))
	page.section("VirtualTargetClass spec", shape.Fields(reflect.TypeFor[Class]()))
	golden.Check(t, "../../../docs/reference/parameters.md", page.String())
}

type reference struct {
	strings.Builder
	t *testing.T
	// expanded holds the path at which a struct's fields have been listed.
	expanded map[reflect.Type]string
}

func (r *reference) section(title string, fields []shape.Field) {
	fmt.Fprintf(r, "\n## %s\n\n| Field | Type | Default | Description |\n|---|---|---|---|\n", title)
	r.rows("", fields)
}

var markdown = strings.NewReplacer("<", "&lt;", ">", "&gt;", "|", `\|`, "_", `\_`, "*", `\*`)

func (r *reference) rows(prefix string, fields []shape.Field) {
	for _, field := range fields {
		path, fallback := prefix+field.Name, ""
		assert.NotEmpty(r.t, field.Doc, path)
		if field.Default != "" {
			fallback = "`" + field.Default + "`"
		} else if field.Required {
			fallback = "required"
		}
		inner, suffix := element(field.Type)
		own := inner.Kind() == reflect.Struct &&
			(inner.Name() == "" || inner.PkgPath() == reflect.TypeFor[Set]().PkgPath()) &&
			!isUpstream(inner) && inner != reflect.TypeFor[Instance]()
		first, repeated := r.expanded[inner]
		doc := markdown.Replace(field.Doc)
		if own && repeated {
			doc += " Its fields are those of `" + first + "`."
		}
		fmt.Fprintf(r, "| `%s` | %s | %s | %s |\n", path, typeName(field.Type, field.Rule), fallback, doc)
		if own && !repeated {
			r.expanded[inner] = path
			r.rows(path+suffix+".", shape.Fields(inner))
		}
	}
}

func element(t reflect.Type) (inner reflect.Type, suffix string) {
	switch t = shape.Bare(t); t.Kind() {
	case reflect.Slice:
		return t.Elem(), "[]"
	case reflect.Map:
		return t.Elem(), ".<name>"
	default:
		return t, ""
	}
}

// isUpstream also holds for a type that only brings one of upstream's up to date.
func isUpstream(t reflect.Type) bool {
	return strings.Contains(t.PkgPath(), ".io/") ||
		(t.NumField() > 0 && t.Field(0).Anonymous && isUpstream(t.Field(0).Type))
}

func typeName(t reflect.Type, rule shape.Rule) string {
	switch t = shape.Bare(t); {
	case t == reflect.TypeFor[resource.Quantity]():
		return "size"
	case t == reflect.TypeFor[metav1.Duration]():
		return "duration"
	case t == reflect.TypeFor[intstr.IntOrString]():
		return "integer or text"
	case t.Name() == "Indexes":
		return "integer, text or list"
	case t.Kind() == reflect.Map, t.Name() == "RawMessage":
		return "map"
	case t.Kind() == reflect.Slice:
		return "list: " + typeName(t.Elem(), rule)
	case t.Kind() == reflect.Struct && isUpstream(t):
		return "*" + t.Name() + "*"
	case t.Kind() == reflect.Struct:
		return "map"
	case rule.Values(t) != nil:
		return "`" + strings.Join(rule.Values(t), "`, `") + "`"
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Bool:
		return "boolean"
	default:
		return "integer"
	}
}
