package render_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/render"
)

// compileSchema uses the library that kubeconform does, which also checks the
// schema against its draft.
func compileSchema(t *testing.T) func(t require.TestingT, input any) error {
	text, err := render.Schema()
	require.NoError(t, err)
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", parsed))
	schema, err := compiler.Compile("schema.json")
	require.NoError(t, err)

	return func(t require.TestingT, input any) error {
		documents, findings := render.Parse("", fmt.Append(nil, input))
		require.Empty(t, findings)
		for _, document := range documents {
			data, err := document.Node.MarshalJSON()
			require.NoError(t, err)
			value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
			require.NoError(t, err)
			if err := schema.Validate(value); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestTheSchemaAcceptsWhatRenders(t *testing.T) {
	validate := compileSchema(t)
	rapid.Check(t, func(t *rapid.T) { require.NoError(t, validate(t, drawInput(t))) })
	assert.NoError(t, validate(t, pool{params: containerDisk + ", sshAccess: ''", metadata: saved}))

	examples, err := filepath.Glob("../examples/*/pool.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, path := range examples {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NoError(t, validate(t, string(text)), path)
	}
}

func TestTheSchemaRefusesBadValues(t *testing.T) {
	validate := compileSchema(t)
	for _, f := range badValues {
		assert.Error(t, validate(t, f.input), f.field)
	}
}

func TestTheSchemaLeavesOtherProvisionersAlone(t *testing.T) {
	assert.NoError(t, compileSchema(t)(t, strings.Replace(with("arch: x86_64").String(), "kubevirt.", "qemu.", 1)))
}

// Every value of each example is replaced in turn by one of every type.
func TestNoSingleEditPanicsOrDividesTheSchemaFromTheValidator(t *testing.T) {
	validate := compileSchema(t)
	for _, example := range []string{"android", "windows-pool", "multus", "air-gapped", "fedora-instancetype"} {
		text, err := os.ReadFile(filepath.Join("../examples", example, "pool.yaml"))
		require.NoError(t, err)
		documents, _ := render.Parse("pool.yaml", text)
		for _, document := range documents {
			eachValue(document.Node.YNode(), func(value *yaml.Node) {
				original := *value
				for _, other := range []string{"null", "''", "1", "true", "x", "[{}]", "{}"} {
					*value = *yaml.MustParse("v: " + other).YNode().Content[1]
					if !render.Render(documents, render.Options{}).Findings.HasErrors() {
						assert.NoError(t, validate(t, document.Node.MustString()), "%s:%d as %s",
							example, original.Line, other)
					}
				}
				*value = original
			})
		}
	}
}

func eachValue(node *yaml.Node, visit func(*yaml.Node)) {
	for i, child := range node.Content {
		if node.Kind == yaml.SequenceNode || i%2 == 1 {
			visit(child)
			eachValue(child, visit)
		}
	}
}
