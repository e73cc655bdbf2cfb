package refs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func asJSON(t *testing.T, text string) []byte {
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return data
}

func TestObjects(t *testing.T) {
	for text, want := range map[string][]Object{
		"http: {secretRef: a, secretExtraHeaders: [b]}":         {{"Secret", "own", "b"}, {"Secret", "own", "a"}},
		"pvc: {name: a, namespace: other}":                      {{claim, "other", "a"}},
		"multus: {networkName: other/a}":                        {{"NetworkAttachmentDefinition", "other", "a"}},
		"instancetype: {name: a}":                               {{"VirtualMachineClusterInstancetype", "", "a"}},
		"preference: {name: a, kind: VirtualMachinePreference}": {{"VirtualMachinePreference", "own", "a"}},
		"storageClassName: a":                                   {{"StorageClass", "", "a"}},
		"{data: {secretName: a}, annotations: {secretName: b}}": nil,
	} {
		assert.ElementsMatch(t, want, Objects(asJSON(t, text), "own"), text)
	}
}

func TestDownloads(t *testing.T) {
	got := Downloads(asJSON(t, `
metadata: {annotations: {image: no, hooks.kubevirt.io/hookSidecars: '[{"image": "hook:1"}]'}}
containers: [{image: "pod:1"}, {image: "pod:1"}]
kernelBoot: {container: {image: "kernel:1"}}
registry: {url: "docker://user:hunter2@host/disk:1"}
http: {url: "https://user:hunter2@host/a.img"}
webhook: {url: "https://host/no"}
data: {image: "no:1"}`))
	var lines []string
	for _, download := range got {
		lines = append(lines, download.Type+" "+download.Reference)
	}
	assert.Equal(t,
		[]string{"image hook:1", "image host/disk:1", "image kernel:1", "image pod:1", "url https://host/a.img"}, lines)
}
