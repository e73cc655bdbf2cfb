package krm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jumpset/jumpset/internal/jumpstarter"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/filters"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
)

const (
	aRender    = "apiVersion: gitops.jumpstarter.dev/v1alpha1\nkind: Render\nmetadata: {name: jumpset}\n"
	aConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: jumpset}\n"
)

// pool is a class and a set of three replicas.
func pool(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/kpt/pool.yaml")
	require.NoError(t, err)
	return string(text)
}

// items parses objects as kpt gives them from a file, or with no path if file is empty.
func items(t *testing.T, file, text string) []*yaml.RNode {
	t.Helper()
	reader := kio.ByteReader{Reader: strings.NewReader(text)}
	if file != "" {
		reader.SetAnnotations = map[string]string{kioutil.PathAnnotation: file}
	}
	nodes, err := reader.Read()
	require.NoError(t, err)
	return nodes
}

func call(t *testing.T, config string, input []*yaml.RNode) (output []*yaml.RNode, results framework.Results) {
	t.Helper()
	var in, out bytes.Buffer
	writer := kio.ByteWriter{
		Writer:                &in,
		WrappingKind:          kio.ResourceListKind,
		WrappingAPIVersion:    kio.ResourceListAPIVersion,
		KeepReaderAnnotations: true,
	}
	if config != "" {
		writer.FunctionConfig = yaml.MustParse(config)
	}
	require.NoError(t, writer.Write(input))
	findings, err := Run(&in, &out)
	require.NoError(t, err)

	reader := kio.ByteReader{Reader: &out}
	output, err = reader.Read()
	require.NoError(t, err)
	if reader.Results != nil {
		require.NoError(t, reader.Results.YNode().Decode(&results))
	}
	require.Len(t, results, len(findings))
	return output, results
}

func count(nodes []*yaml.RNode, kind string) int {
	return len(slices.DeleteFunc(slices.Clone(nodes), func(node *yaml.RNode) bool { return node.GetKind() != kind }))
}

func TestConfigurationPicksTheSide(t *testing.T) {
	for config, want := range map[string][2]int{
		"":                                     {3, 3},
		aRender:                                {3, 3},
		aConfigMap:                             {3, 3},
		aRender + "cluster: target":            {0, 3},
		aRender + "cluster: management":        {3, 0},
		aConfigMap + "data: {cluster: target}": {0, 3},
	} {
		output, results := call(t, config, items(t, "", pool(t)))
		assert.Empty(t, results)
		assert.Equal(t, want, [2]int{count(output, "Exporter"), count(output, "VirtualMachine")}, config)
		assert.Zero(t, count(output, "ExporterSet"))
	}
}

func TestBadConfigurationRendersNothing(t *testing.T) {
	for config, want := range map[string]string{
		aRender + "cluster: taget":                `cluster: "taget" is not valid`,
		aRender + "cluster:":                      `cluster: "" is not valid`,
		aRender + "cluster: [target]":             "use management, target or all",
		aRender + "spec: {cluster: target}":       "spec: unknown setting",
		aRender + "data: {cluster: target}":       "move its keys to the top level",
		aRender + "cluster: all\ncluster: target": "repeats a key",
		aConfigMap + "cluster: target":            "belong under data",
		aConfigMap + "data: {allowEmpty: maybe}":  `data.allowEmpty: "maybe" is not valid`,
		"{apiVersion: v1, kind: Secret}":          "not a configuration for jumpset",
	} {
		output, results := call(t, config, items(t, "", pool(t)))
		assert.Empty(t, output, config)
		assert.ErrorContains(t, results, want)
	}
}

func TestNoPoolMustBeAllowed(t *testing.T) {
	_, results := call(t, aRender, nil)
	assert.ErrorContains(t, results, "allowEmpty")
	_, results = call(t, aRender+"allowEmpty: true", nil)
	assert.Empty(t, results)
}

func TestResultsNameTheFileObjectAndField(t *testing.T) {
	input := items(t, "pool.yaml", strings.Replace(pool(t), "sshAccess", "sshAcess", 1))
	output, results := call(t, "", input)
	require.Len(t, results, 1)
	assert.Equal(t, framework.Error, results[0].Severity)
	assert.Equal(t, "pool.yaml", results[0].File.Path)
	assert.Equal(t, "VirtualTargetClass/fedora", results[0].ResourceRef.Kind+"/"+results[0].ResourceRef.Name)
	assert.Equal(t, "spec.parameters.sshAcess", results[0].Field.Path)
	assert.Contains(t, results[0].Message, `did you mean "sshAccess"?`)
	assert.Len(t, output, len(input), "a package comes back whole")

	output, results = call(t, "",
		items(t, "", strings.Replace(pool(t), "maxReplicas: 3", "maxReplicas: 1\n  images: {runtime: {image: a}}", 1)))
	require.Len(t, results, 1)
	assert.Equal(t, framework.Warning, results[0].Severity)
	assert.Equal(t, 1, count(output, "VirtualMachine"))

	_, results = call(t, "",
		items(t, "",
			strings.Replace(pool(t), "maxReplicas: 3", "images: {exporter: {image: "+jumpstarter.GuideImage+"}}", 1)))
	require.Len(t, results, 1)
	assert.Equal(t, framework.Info, results[0].Severity)
}

func TestAPackageKeepsTheSideThatIsNotRendered(t *testing.T) {
	rendered, _ := call(t, "", items(t, "pool.yaml", pool(t)))
	require.NoError(t, rendered[1].PipeE(yaml.Lookup("spec"), yaml.SetField("maxReplicas", yaml.MustParse("1"))))
	output, results := call(t, aRender+"cluster: target", rendered)
	assert.Empty(t, results)
	assert.Equal(t, [2]int{3, 1}, [2]int{count(output, "Exporter"), count(output, "VirtualMachine")})

	output, results = call(t, aRender+"allowEmpty: true", output[2:])
	assert.Empty(t, results)
	assert.Empty(t, output, "the last pool's files go with it")
}

func TestWhatAPackageMarksAndCopies(t *testing.T) {
	other := strings.NewReplacer("kubevirt.jumpstarter.dev", "qemu.jumpstarter.dev", "fedora", "qemu").Replace(pool(t))
	output, results := call(t, aConfigMap,
		slices.Concat(items(t, "pool.yaml", pool(t)), items(t, "qemu.yaml", other), items(t, "fn.yaml", aConfigMap)))
	assert.Empty(t, results)
	var local, copied []string
	for _, item := range output {
		if item.GetAnnotations()[filters.LocalConfigAnnotation] != "" {
			local = append(local, pathOf(item))
		}
		if original := item.GetAnnotations()[contract.AnnotationCopyOf]; original != "" {
			copied = append(copied, original)
		}
	}
	assert.Equal(t, []string{"pool.yaml", "pool.yaml"}, local)
	assert.Equal(t, []string{"qemu.yaml", "qemu.yaml"}, copied)
}

func TestAListInAPackageIsOpened(t *testing.T) {
	list := yaml.MustParse("{apiVersion: v1, kind: List, metadata: {name: l, annotations: {" +
		kioutil.PathAnnotation + ": list.yaml}}, items: []}")
	for _, item := range items(t, "", pool(t)) {
		require.NoError(t, list.PipeE(yaml.Lookup("items"), yaml.Append(item.YNode())))
	}
	output, results := call(t, "", []*yaml.RNode{list})
	assert.Empty(t, results)
	assert.Equal(t, [2]int{1, 3}, [2]int{count(output, "List"), count(output, "VirtualMachine")})
	assert.Equal(t, 2, strings.Count(output[0].MustString(), filters.LocalConfigAnnotation))
}

func TestInputThatIsNoResourceListIsAFault(t *testing.T) {
	for _, input := range []string{
		"password: *hunter2", "just text", "kind: ResourceList\nitems: [1]", "kind: ResourceList\nitems: [null]",
	} {
		var out bytes.Buffer
		findings, err := Run(strings.NewReader(input), &out)
		require.NoError(t, err, input)
		assert.True(t, findings.HasErrors(), input)
		assert.NotContains(t, fmt.Sprint(findings, out.String()), "hunter2")
	}
}

func TestPluginPath(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, test := range []struct{ pluginHome, config, want string }{
		{"", "", home + "/.config/kustomize/plugin"},
		{"", home + "/xdg", home + "/xdg/kustomize/plugin"},
		{home + "/mine", home + "/xdg", home + "/mine"},
	} {
		t.Setenv("KUSTOMIZE_PLUGIN_HOME", test.pluginHome)
		t.Setenv("XDG_CONFIG_HOME", test.config)
		assert.Equal(t, filepath.Join(test.want, "gitops.jumpstarter.dev/v1alpha1/render/Render"), PluginPath())
	}
}

func TestTheLimitOnInputSparesJumpsetsOwnOutput(t *testing.T) {
	large := func(file, annotations string) []*yaml.RNode {
		nodes := items(t, file,
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: large, namespace: a, annotations: {"+annotations+"}}}")
		nodes[0].SetDataMap(map[string]string{"a": strings.Repeat("x", render.MaxInputBytes)})
		return append(nodes, items(t, "pool.yaml", pool(t))...)
	}
	const own = contract.AnnotationPool + ": a/gone"
	for _, annotations := range []string{"", own} {
		var in bytes.Buffer
		writer := kio.ByteWriter{Writer: &in, WrappingKind: kio.ResourceListKind, KeepReaderAnnotations: true}
		require.NoError(t, writer.Write(large("large.yaml", annotations)))
		findings, err := Run(&in, io.Discard)
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(findings), "over the limit of 32 MiB")
	}
	_, results := call(t, "", large("generated/management/large.yaml", own))
	assert.Empty(t, results)
}

func TestTheFunctionWritesWhatRenderDoes(t *testing.T) {
	text := pool(t) + `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: texts, namespace: a}, zz: {"on": "yes", "=": "010", long: "` +
		strings.Repeat("word ", 40) + `", z: "kept\n\n\n"}}`
	documents, _ := render.Parse("", []byte(text))
	want := render.Render(documents, render.Options{}).Objects
	output, _ := call(t, "", items(t, "", text))
	require.Len(t, output, len(want))
	require.NotEmpty(t, want)
	for i, node := range output {
		require.NoError(t, errors.Join(node.PipeE(yaml.ClearAnnotation(kioutil.IndexAnnotation)),
			node.PipeE(yaml.ClearAnnotation("config.kubernetes.io/index"))))
		require.NoError(t, yaml.ClearEmptyAnnotations(node))
		got, err := node.MarshalJSON()
		require.NoError(t, err)
		assert.JSONEq(t, string(want[i].JSON), string(got))
	}
}
