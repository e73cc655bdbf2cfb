package kustomize

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/golden"
)

const pool = `
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: class, namespace: lab}
spec:
  credentialsSecretRef: {name: secret}
  parameters: {namespace: vms, ssh: {secretName: secret}, imagePullSecret: external}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: set, namespace: lab, annotations: {config.kubernetes.io/local-config: "true"}}
spec:
  virtualTargetClassName: class
  parameters:
    disks: [{source: {http: {secretExtraHeaders: [secret]}}}]
    storage: {disks: {data: {source: {http: {secretRef: secret}}}}}
`

const secrets = `
secretGenerator:
  - {name: secret, namespace: lab, literals: [a=b]}
  - {name: secret, namespace: vms, literals: [c=hunter2]}
`

// load builds /top, and returns the names of the Secrets by namespace, all the YAML and the findings.
func load(t *testing.T, files map[string]string) (secrets map[string]string, text, said string) {
	t.Helper()
	fs := filesys.MakeFsInMemory()
	for name, content := range files {
		require.NoError(t, fs.WriteFile(name, []byte(content)))
	}
	nodes, findings := Load(fs, "/top", true)
	secrets = map[string]string{}
	for _, node := range nodes {
		if node.GetKind() == "Secret" {
			secrets[node.GetNamespace()] = node.GetName()
		}
	}
	text, err := kio.StringAll(nodes)
	require.NoError(t, err)
	return secrets, text, strings.Trim(fmt.Sprint(findings), "[]")
}

func TestReferencesFollowTheObjectOnTheirOwnCluster(t *testing.T) {
	names, text, said := load(t, map[string]string{
		"/top/kustomization.yaml": "namePrefix: a-\nresources: [pool.yaml]" + secrets, "/top/pool.yaml": pool,
	})
	require.Empty(t, said)
	require.NotEqual(t, names["lab"], names["vms"])
	assert.Contains(t, text, "virtualTargetClassName: a-class\n")
	assert.Contains(t, text, "credentialsSecretRef:\n    name: "+names["lab"])
	assert.Contains(t, text, "secretName: "+names["vms"])
	assert.Contains(t, text, "- "+names["vms"])
	assert.Contains(t, text, "secretRef: "+names["vms"])
	assert.Contains(t, text, "imagePullSecret: external\n")
	assert.Equal(t, 1, strings.Count(text, "config.kubernetes.io/local-config:"), "only the set's own is left")
	assert.Contains(t, text, `config.kubernetes.io/local-config: "true"`)
	assert.NotContains(t, text, historyField)
}

func TestReferencesStayWithinTheirOverlay(t *testing.T) {
	_, text, said := load(t, map[string]string{
		"/top/kustomization.yaml":  "namePrefix: all-\nresources: [../a, ../b, ../base]",
		"/a/kustomization.yaml":    "namePrefix: a-\nresources: [../base]",
		"/b/kustomization.yaml":    "nameSuffix: -b\nresources: [../base]",
		"/base/kustomization.yaml": "resources: [pool.yaml]",
		"/base/pool.yaml":          pool,
	})
	require.Empty(t, said)
	for _, document := range strings.Split(text, "---\n") {
		if _, rest, isSet := strings.Cut(document, "virtualTargetClassName: "); isSet {
			assert.Contains(t, document, "name: "+strings.Replace(rest, "class", "set", 1))
		}
	}
	assert.Equal(t, 3, strings.Count(text, "virtualTargetClassName: all-"))
}

func TestFaultsAreFindingsThatQuoteNoSecret(t *testing.T) {
	for want, kustomization := range map[string]string{
		`"secret" may mean secret-`: "resources: [pool.yaml]" + secrets + "  - {name: secret, literals: [e=f]}",
		"literal sources":           "secretGenerator: [{name: s, literals: [a=hunter2, oops]}]",
		"unable to parse":           "resources: [pool.yaml]\npatches: [{patch: 'password: hunter2'}]",
		"SM or JSON patch":          "resources: [pool.yaml]\npatches: [{patch: 'password: *hunter2', target: {name: set}}]",
		"invalid map key":           "resources: [pool.yaml]\nnamePrefix: {{hunter2}}",
		`unknown field "resource"`:  "resource: [pool.yaml]",
		"missing.yaml":              "resources: [missing.yaml]",
	} {
		_, text, said := load(t, map[string]string{"/top/kustomization.yaml": kustomization, "/top/pool.yaml": pool})
		assert.Empty(t, text)
		assert.Contains(t, said, "/top/kustomization.yaml: ")
		assert.Contains(t, said, want)
		assert.NotContains(t, said, "hunter2")
	}
}

func TestEveryParameterThatNamesASecretOrConfigMapIsAReference(t *testing.T) {
	text, err := render.Schema()
	require.NoError(t, err)
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(text, &schema))

	var fields []string
	var walk func(s *jsonschema.Schema, path string)
	walk = func(s *jsonschema.Schema, path string) {
		if s.Items != nil {
			walk(s.Items, path)
		}
		if s.AdditionalProperties != nil {
			walk(s.AdditionalProperties, path+"*/")
		}
		for name, property := range s.Properties {
			lower := strings.ToLower(name)
			if strings.Contains(lower, "secret") || strings.Contains(lower, "configmap") {
				fields = append(fields, path+name)
			}
			walk(property, path+name+"/")
		}
	}
	walk(schema.Definitions["Parameters"], "spec/parameters/")
	walk(schema.Definitions["Parameters"], inOverrides)

	var followed []string
	for _, r := range references {
		if strings.HasPrefix(r.path, "spec/parameters/") {
			followed = append(followed, strings.TrimSuffix(r.path, "/name"))
		}
	}
	holdsAName := func(path string) bool { return strings.HasSuffix(path, "disks/secret") }
	assert.ElementsMatch(t, slices.DeleteFunc(fields, holdsAName), followed)
}

func TestShippedNameReferencesAreCurrent(t *testing.T) {
	text := "# Generated by `make generate`. The fields in which sets and classes name\n# objects in their own namespace.\nnameReference:\n"
	for _, r := range references {
		if !r.inVMs {
			text += fmt.Sprintf("  - kind: %s\n    fieldSpecs:\n      - {group: %s, path: %s}\n",
				r.kind, poolGroup, r.path)
		}
	}
	golden.Check(t, "../../../manifests/kustomize/namereference.yaml", text)
}
