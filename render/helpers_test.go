package render_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// pool is an input of one class and one set. Each field is YAML in flow style,
// without its braces, and has a line of its own in the text.
type pool struct {
	name      string // the set's; "pool" unless given
	class     string // more of the class's spec
	params    string // the class's parameters, beside its namespace
	set       string // more of the set's spec
	setParams string
	metadata  string // more of the set's metadata
	labels    string // more of the template's labels
	drivers   string
}

// The lines of a pool's text.
const (
	classLine     = 5
	paramsLine    = 6
	metadataLine  = 10
	setLine       = 12
	labelsLine    = 13
	driversLine   = 14
	setParamsLine = 15
)

const (
	containerDisk    = "image: quay.io/lab/os:1"
	ownExporterImage = "images: {exporter: {image: example.org/exporter:1}}"
	imported         = "storage: {type: dataVolume, source: {http: {url: 'https://example.com/os.img'}}}"
)

func (p pool) String() string {
	if p.name == "" {
		p.name = "pool"
	}
	return fmt.Sprintf(`apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: class-of-%[1]s, namespace: lab}
spec: {provisioner: kubevirt.jumpstarter.dev, credentialsSecretRef: {name: credentials},
  %[3]s
  parameters: {namespace: vms, %[4]s}}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: %[2]q, namespace: lab, %[5]s}
spec: {virtualTargetClassName: class-of-%[1]s, selector: {matchLabels: {app: x}},
  %[6]s
  template: {metadata: {labels: {app: x, %[7]s}},
    spec: {drivers: [%[8]s]}},
  parameters: {%[9]s}}
`, strings.TrimRight(p.name[:min(len(p.name), 200)], "-."), p.name, comma(p.class), p.params,
		p.metadata, comma(p.set), p.labels, p.drivers, p.setParams)
}

func comma(entries string) string {
	if entries == "" {
		return ""
	}
	return entries + ","
}

func join(documents ...any) string {
	var text strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&text, "---\n%v\n", document)
	}
	return text.String()
}

func try(input any, options render.Options) render.Result {
	documents, findings := render.Parse("pool.yaml", fmt.Append(nil, input))
	options.Earlier = findings
	return render.Render(documents, options)
}

// valid renders input that must have no errors.
func valid(t require.TestingT, input any) render.Result {
	result := try(input, render.Options{})
	require.False(t, result.Findings.HasErrors(), "%v\n%v", result.Findings, input)
	return result
}

// codes are those of the findings, in order.
func codes(findings finding.List) (all []string) {
	for _, found := range findings {
		all = append(all, found.Code)
	}
	return all
}

// find returns the object that is Kind/name. A name may end in *.
func find(t require.TestingT, objects []render.Object, want string) render.Object {
	prefix, open := strings.CutSuffix(want, "*")
	for _, object := range objects {
		if name := object.String(); name == want || (open && strings.HasPrefix(name, prefix)) {
			return object
		}
	}
	require.Failf(t, "no such object", "%s is not in %v", want, names(objects))
	return render.Object{}
}

func names(objects []render.Object) []string {
	all := []string{}
	for _, object := range objects {
		all = append(all, object.String())
	}
	return all
}

func typed[T any](t require.TestingT, objects []render.Object, kind string) []T {
	var all []T
	for _, object := range objects {
		if object.Kind == kind {
			var value T
			require.NoError(t, json.Unmarshal(object.JSON, &value))
			all = append(all, value)
		}
	}
	return all
}

// has compares the value at a gjson path with YAML; "" means absent.
func has(t require.TestingT, object render.Object, path, want string) {
	got := gjson.GetBytes(object.JSON, path)
	if want == "" {
		require.False(t, got.Exists(), "%s of %s is %s", path, object, got.Raw)
		return
	}
	wantJSON, err := yaml.YAMLToJSON([]byte(want))
	require.NoError(t, err)
	require.JSONEq(t, string(wantJSON), got.Raw, "%s of %s", path, object)
}

func asYAML(t require.TestingT, objects []render.Object) string {
	var text bytes.Buffer
	require.NoError(t, render.WriteYAML(&text, objects))
	return text.String()
}
