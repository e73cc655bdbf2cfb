package source

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/render"
)

// lay writes files into a new working directory. Text that starts with -> is a link.
func lay(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
}

func secret(name string) string {
	return `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "` + name + `"}}`
}

func TestWhatIsRead(t *testing.T) {
	lay(t, map[string]string{
		"in/a.yaml": secret("a"), "in/deep/b.YML": secret("b"), "in/c.json": secret("c"),
		"in/README.md": "not: [read", "in/.github/ci.yaml": "not: [read", "in/out/old.yaml": secret("skipped"),
		"in/linked": "->../elsewhere", "elsewhere/d.yaml": secret("d"), "in/loop": "->.",
		"in/k/kustomization.yaml": "{namePrefix: built-, resources: [e.yaml]}",
		"in/k/e.yaml":             secret("e"), "in/k/unlisted.yaml": secret("unlisted"),
		"any-name.txt": secret("f"),
	})
	documents, findings, err := Load([]string{"in", "in/a.yaml", "in/k/kustomization.yaml", "any-name.txt", "-"},
		Options{Stdin: strings.NewReader(secret("g")), Skip: []string{"in/out"}})
	require.NoError(t, err)
	require.Empty(t, findings)
	var got []string
	for _, document := range documents {
		got = append(got, document.Node.GetName())
	}
	assert.Equal(t, []string{"a", "c", "b", "built-e", "d", "f", "g"}, got)
}

func TestWhatIsRefused(t *testing.T) {
	half := "#" + strings.Repeat("x", render.MaxInputBytes/2)
	for says, files := range map[string]map[string]string{
		"in/b.yaml: the input is over the limit of 1,000,000 lines": {
			"in/a.yaml": strings.Repeat("\n", 600_000), "in/b.yaml": strings.Repeat("\n", 600_000),
		},
		"in/kustomization.yaml: the kustomization reads more than the limit of 1300 documents": {
			"in/kustomization.yaml": "resources: [a.yaml]", "in/a.yaml": strings.Repeat(secret("a")+"\n---\n", 2001),
		},
		"in/b.yaml: the input is over the limit of 32 MiB": {"in/a.yaml": half, "in/b.yaml": half},
		"in/a.yaml: this leads out of the repository": {
			"in/a.yaml": "->../secret.yaml", "secret.yaml": secret("s"),
		},
		"in/b.yaml:2: not valid YAML": {"in/a.yaml": "a: [", "in/b.yaml": "a: 1\n\tb: 2"},
	} {
		t.Run(says, func(t *testing.T) {
			lay(t, files)
			_, findings, err := Load([]string{"in"}, Options{Root: "in"})
			require.NoError(t, err)
			assert.Contains(t, fmt.Sprint(findings), says)
		})
	}
}

func TestABrokenLinkIsNotSkipped(t *testing.T) {
	for _, name := range []string{"in/pool.yaml", "in/pools"} {
		lay(t, map[string]string{name: "->gone"})
		_, _, err := Load([]string{"in"}, Options{})
		assert.ErrorIs(t, err, os.ErrNotExist, name)
	}
}

func TestFindingsPointIntoTheSourcesOfAKustomization(t *testing.T) {
	const head = "apiVersion: virtualtarget.jumpstarter.dev/v1alpha1\nkind: VirtualTargetClass\nmetadata: {name: class}\nspec:\n"
	lay(t, map[string]string{
		"base/kustomization.yaml": "resources: [class.yaml]",
		"base/class.yaml": head +
			"  provisioner: kubevirt.jumpstarter.dev\n  credentialsSecretRef: {name: c}\n  bindingMode: Immediate\n  reclaimPolicy: Keep\n",
		"prod/kustomization.yaml": "{namePrefix: prod-, resources: [../base], patches: [{path: patch.yaml}]}",
		"prod/patch.yaml":         head + "  bindingMode: Late\n",
	})
	documents, _, err := Load([]string{"prod"}, Options{})
	require.NoError(t, err)
	var got []string
	for _, finding := range render.Render(documents, render.Options{}).Findings {
		got = append(got, fmt.Sprintf("%s:%d %s", finding.File, finding.Line, finding.Field))
	}
	assert.Equal(t, []string{"base/class.yaml:8 spec.reclaimPolicy", "prod/patch.yaml:5 spec.bindingMode"}, got)
}

func TestArgoCDsSkipMarker(t *testing.T) {
	const marker = "# +argocd:skip-file-rendering\n"
	lay(t, map[string]string{
		"in/values.yaml": marker + "a: [",
		"in/secret.yaml": marker + secret("s"),
		"in/pool.yaml":   strings.Replace(class, "MORE", "", 1) + marker,
	})
	documents, findings, err := Load([]string{"in"}, Options{})
	require.NoError(t, err)
	assert.Len(t, documents, 2, "a pool that went unread would be pruned")
	require.Len(t, findings, 1)
	assert.Equal(t, []string{"in/pool.yaml", "skip-marker"}, []string{findings[0].File, findings[0].Code})

	documents, _, err = Load([]string{"in/secret.yaml"}, Options{})
	require.NoError(t, err)
	assert.Len(t, documents, 1, "a file that is asked for by name is read")

	lay(t, map[string]string{"in/pool.yaml": class + marker + "a: ["})
	_, findings, err = Load([]string{"in"}, Options{})
	require.NoError(t, err)
	assert.True(t, findings.HasErrors(), "nor may a slip of the finger make it vanish")
}
