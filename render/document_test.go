package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/render"
)

const blockStyle = `apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: class
  namespace: lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: credentials
  parameters:
    namespace: vms
    image: quay.io/lab/os:1
    cloudInit: |
      #cloud-config
      motd: 😀
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: pool
  namespace: lab
spec:
  virtualTargetClassName: class
  selector:
    matchLabels: {app: x}
  template:
    metadata:
      labels: {app: x, os: linux}
`

func asJSONList(t *testing.T) string {
	var items []string
	for document := range strings.SplitSeq(blockStyle, "---\n") {
		item, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		items = append(items, string(item))
	}
	return "{\n\t\"apiVersion\": \"v1\", \"kind\": \"List\",\n\t\"items\": [\n" + strings.Join(items, ",\n") + "]}"
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(blockStyle)
	require.NoError(t, err)
	class, set, _ := strings.Cut(blockStyle, "---\n")
	want := asYAML(t, valid(t, blockStyle).Objects)
	for name, input := range map[string]string{
		"CRLF":               strings.ReplaceAll(blockStyle, "\n", "\r\n"),
		"a BOM":              "\ufeff" + blockStyle,
		"a BOM and a marker": "\ufeff---\n" + blockStyle,
		"two files joined":   "\ufeff" + class + "---\n\ufeff" + set,
		"UTF-16":             utf16,
		"no last newline":    strings.TrimSpace(blockStyle),
		"empty documents":    "---\n# note\n---\n" + class + "...\n--- # next\n" + set + "---\n\n---\nnull\n",
		"the set first":      set + "---\n" + class,
		"anchors": strings.NewReplacer("matchLabels: {", "matchLabels: &app {",
			"labels: {app: x,", "labels: {<<: *app,").Replace(blockStyle),
		"a merge overridden": strings.Replace(blockStyle, "labels: {app: x,", "labels: {<<: [{os: bsd}, {app: x}],", 1),
		"a JSON List":        asJSONList(t),
		"JSON with a BOM":    "\ufeff" + asJSONList(t),
		"JSON from Python":   strings.Replace(asJSONList(t), "😀", `\ud83d\ude00`, 1),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, asYAML(t, valid(t, input).Objects)) })
	}
}

func TestJSONFindingsHaveLines(t *testing.T) {
	findings := try(strings.Replace(asJSONList(t), `"selector"`, "\n\n\"selecter\"", 1), render.Options{}).Findings
	assert.Contains(t, fmt.Sprint(findings), "pool.yaml:7: ExporterSet/pool: spec.selecter: unknown field")
}

func aliasBomb() string {
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\nl0: &l0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d, ", i-1), 9))
	}
	return text
}

func TestUnreadableInput(t *testing.T) {
	for name, test := range map[string]struct{ input, says string }{
		"a tab": {
			strings.Replace(blockStyle, "  name: pool", "\tname: pool", 1),
			"indent with spaces, not the tab on line 20",
		},
		"a no-break space": {
			strings.Replace(blockStyle, "kind: Virtual", "kind:\u00a0Virtual", 1),
			"replace the no-break space on line 2",
		},
		"a Markdown fence": {"```yaml\n" + blockStyle + "```\n", "remove the Markdown fence on line 1"},
		"Latin-1":          {"a: caf\xe9\n", "save the file as UTF-8"},
		"an alias bomb":    {aliasBomb(), "aliases expand past the limit"},
		"many small bombs": {
			strings.Repeat("---\n"+strings.Join(strings.SplitAfter(aliasBomb(), "\n")[:8], ""), 500),
			"aliases expand past the limit",
		},
		"an alias of itself":  {"a: &a [*a]", "an alias contains itself"},
		"a merge of itself":   {"a: &a {<<: *a}", "an alias contains itself"},
		"deep JSON":           {strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "limit of 200 levels"},
		"too many lines":      {strings.Repeat("- [1, 2]\n", 500_001), "over the limit of 1,000,000 lines"},
		"too much":            {strings.Repeat("#", render.MaxInputBytes+1), "over the limit of 32 MiB"},
		"a missing separator": {strings.Replace(blockStyle, "---\n", "", 1), "put --- between two objects"},
	} {
		t.Run(name, func(t *testing.T) {
			result := try(test.input, render.Options{AllowEmpty: true})
			assert.Contains(t, fmt.Sprint(result.Findings), test.says)
			assert.Empty(t, result.Objects)
		})
	}
}

func FuzzRender(f *testing.F) {
	for _, seed := range []any{blockStyle, "a: &a {b: [1]}\nc: {<<: *a}", patched(vms,
		domain("cpu: {model: a}")), `{"kind": "List", "items": [1, null]}`, everything} {
		f.Add(fmt.Append(nil, seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result := try(string(data), render.Options{AllowEmpty: true})
		if result.Findings.HasErrors() {
			require.Empty(t, result.Objects)
			return
		}
		// What comes out can be read again.
		again := try(asYAML(t, result.Objects[:min(len(result.Objects), 100)]), render.Options{AllowEmpty: true})
		require.NotContains(t, fmt.Sprint(again.Findings), "not valid YAML")
	})
}
