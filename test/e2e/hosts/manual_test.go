//go:build e2e

package hosts_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/jumpset/jumpset/test/manual"
)

func TestTheREADMEsCommands(t *testing.T) {
	w, readme := newWorkspace(t), manual.Read(t, "README.md")
	first, _, _ := strings.Cut(readme.Blocks("sh")[0], "\n")
	assert.Contains(t, w.run(strings.Replace(first, "go run ./cmd/", "", 1)), "kind: VirtualMachine")

	w.write("pool.yaml", readme.Blocks("yaml")[0])
	require.NotEmpty(t, readme.Steps())
	for _, step := range readme.Steps() {
		step.AssertPrinted(t, w.run("export LC_ALL=C; exec 2>&1; "+step.Command))
	}
}

// A piece of a pool is laid over the README's whole one.
func TestEveryManifestInTheManualIsValid(t *testing.T) {
	class, set, _ := strings.Cut(manual.Read(t, "README.md").Blocks("yaml")[0], "---\n")
	set = strings.Replace(set, "maxReplicas: 1", "maxReplicas: 6", 1)
	for _, page := range manual.Paths() {
		for _, block := range manual.Read(t, page).Blocks("yaml") {
			t.Run(page, func(t *testing.T) {
				w, manifest := newWorkspace(t), yaml.MustParse(block)
				switch kind := manifest.GetKind(); kind {
				case "Kustomization":
					require.NoError(t, os.CopyFS(w.path("own"), os.DirFS("testdata/argocd")))
					w.write("own/kustomization.yaml", block)
					assert.Contains(t, w.run("kustomize build own"), "image: registry.example.com/jumpset:v1.2.3")
				case "Render":
					w.write("own/pool.yaml", class+"---\n"+set)
					w.write("own/jumpset.yaml", block)
					w.write("own/kustomization.yaml", "resources: [pool.yaml]\ntransformers: [jumpset.yaml]")
					assert.Contains(t, w.run("jumpset install kustomize; kustomize build --enable-alpha-plugins own"),
						"kind: VirtualMachine")
				case "VirtualTargetClass":
					w.validate(block)
				case "ExporterSet":
					w.validate(class + "---\n" + overlay(t, set, block))
				case "":
					w.validate(withParameters(t, class, set, block))
				default:
					t.Errorf("nothing checks a %s", kind)
				}
			})
		}
	}
}

func (w workspace) validate(pool string) {
	w.write("pool.yaml", pool)
	w.run("jumpset validate --strict -f pool.yaml")
}

func overlay(t *testing.T, base, piece string) string {
	merged, err := merge2.MergeStrings(piece, base, false, yaml.MergeOptions{})
	require.NoError(t, err)
	return merged
}

func withParameters(t *testing.T, class, set, piece string) string {
	if strings.Contains(piece, "\n  storage:") {
		class = overlay(t, class, "spec: {parameters: {image: null}}")
	}
	if strings.Contains(piece, "persistentVolumeClaim") {
		class = overlay(t, class, "spec: {parameters: {ssh: null}}")
		set = overlay(t, set, "spec: {recycleStrategy: InPlaceReuse}")
	}
	return overlay(t, class, "spec:\n  "+strings.ReplaceAll(piece, "\n", "\n  ")) + "---\n" + set
}
