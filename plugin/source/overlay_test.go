package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render"
)

const class = `
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: class, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  parameters:
    namespace: vms
    image: example.org/os:1
    disks: [{name: tools, size: 1Gi, source: {registry: {image: "example.org/tools:1"}}}]
    MORE
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: pool, namespace: lab}
spec: {virtualTargetClassName: class, maxReplicas: 1, selector: {}, template: {}}
`

// overlay renders the pool, with one more parameter and other objects, through a kustomization.
func overlay(t *testing.T, kustomization, parameter, others string) (result render.Result, codes string) {
	t.Helper()
	component, err := filepath.Abs("../../manifests/kustomize/images")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir+"/images", os.DirFS(component)))
	for name, text := range map[string]string{
		"kustomization.yaml": "resources: [pool.yaml]\n" + kustomization,
		"pool.yaml":          strings.Replace(class, "MORE", parameter, 1) + "---\n" + others,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	documents, findings, err := Load([]string{dir}, Options{})
	require.NoError(t, err)
	result = render.Render(documents, render.Options{Earlier: findings})
	for _, finding := range result.Findings {
		codes += " " + finding.Code
	}
	return result, strings.TrimSpace(codes)
}

func imagesOf(result render.Result) (images []string) {
	var objects [][]byte
	for _, object := range result.Objects {
		objects = append(objects, object.JSON)
	}
	for _, download := range refs.Downloads(objects...) {
		images = append(images, download.Reference)
	}
	return images
}

const component = "components: [images]\n"

func TestImagesReachAPool(t *testing.T) {
	exporter, _, _ := strings.Cut(jumpstarter.ExporterImage, ":")
	entries := `images: [{name: example.org/os, newTag: "2"}, {name: example.org/tools, newName: mirror/tools},
  {name: ` + exporter + `, newName: mirror/exporter}, {name: unrelated, newTag: "2"}]`
	for _, kustomization := range []string{entries, component + entries} {
		reached, codes := overlay(t, kustomization, "", "")
		assert.Empty(t, codes)
		assert.Equal(t, []string{"example.org/os:2", "mirror/exporter:0.9.0", "mirror/tools:1"}, imagesOf(reached))
	}

	plain, _ := overlay(t, "", "", "")
	unrelated, _ := overlay(t, `images: [{name: unrelated, newTag: "2"}]`, "", "")
	require.Len(t, unrelated.Objects, len(plain.Objects))
	for i, object := range plain.Objects {
		assert.Equal(t, string(object.JSON), string(unrelated.Objects[i].JSON))
	}
}

func TestWhatAKustomizationWouldMiss(t *testing.T) {
	const (
		label   = "patch: '- {op: add, path: /metadata/labels, value: {a: b}}'"
		service = "{apiVersion: v1, kind: Service, metadata: {name: own, namespace: lab}}"
	)
	for kustomization, want := range map[string]string{
		"patches: [{target: {kind: VirtualMachine}, " + label +
			"}]": "kustomize-patch",
		"patches: [{target: {kind: Service}, " + label +
			"}]": "kustomize-not-rendered",
		"patches: [{target: {kind: Service, name: own}, " + label + "}]":                                     "",
		"patches: [{target: {kind: ExporterSet}, " + label + "}]":                                            "",
		"patches: [{patch: '{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: pool-0}}'}]": "kustomization",
		"labels: [{pairs: {team: a}}]":                                                                       "kustomize-not-rendered",
		"commonAnnotations: {team: a}":                                                                       "kustomize-not-rendered",
		component +
			"images: [{name: example.org/hook, newTag: '2'}]": "kustomize-images",
	} {
		result, codes := overlay(t, kustomization,
			"sshAccess: NodePort\n    annotations: {hooks.kubevirt.io/hookSidecars: '[{\"image\": \"example.org/hook:1\"}]'}",
			service)
		if assert.Equal(t, want, codes, kustomization); want != "" && want != "kustomize-images" {
			assert.Contains(t, fmt.Sprint(result.Findings), "parameters.", "it says what to write")
		}
	}
}

func TestWhatAnOverlayMovesOrRenamesStillReachesTheVMs(t *testing.T) {
	const (
		secretRef = "cloudInitNoCloud: {secretRef: {name: it}}"
		generator = "secretGenerator: [{name: it, literals: [\"userdata=#cloud-config\"]}]\n"
		policy    = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: it, namespace: vms}, spec: {podSelector: {}}}"
	)
	for _, test := range []struct{ kustomization, parameter, object string }{
		{generator, secretRef, ""},
		{generator + "namespace: prod", secretRef, ""},
		{
			"namespace: prod\nnamePrefix: it-", secretRef,
			"{apiVersion: v1, kind: Secret, metadata: {name: it, namespace: vms}}",
		},
		{"namespace: prod", "", policy},
	} {
		result, codes := overlay(t, test.kustomization, test.parameter, test.object)
		require.Empty(t, codes, result.Findings)
		it := result.Objects[0]
		assert.Equal(t, []any{render.Target, "vms"}, []any{it.Cluster, it.Namespace}, test.kustomization)
		assert.NotContains(t, string(it.JSON), "config.kubernetes.io")
		if test.parameter != "" {
			vm := result.Objects[slices.IndexFunc(result.Objects, func(o render.Object) bool {
				return o.Kind == "VirtualMachine"
			})]
			assert.Contains(t, refs.Objects(vm.JSON, "vms"), refs.As("Secret", "vms", it.Name))
		}
	}

	_, codes := overlay(t, generator,
		"patches: [{target: {kind: VirtualMachine}, patch: '[{op: add, path: /spec/template/spec/volumes/-, value: {name: v, secret: {secretName: it}}}]'}]", "")
	assert.Equal(t, "reference-renamed", codes)
	_, codes = overlay(t, "namespace: prod",
		"", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: it, namespace: vms}}")
	assert.Equal(t, "moved-by-overlay", codes)
}
