package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const reusedDisks = "recycleStrategy: InPlaceReuse\n  maxReplicas: "

func TestDiffExitCodes(t *testing.T) {
	old := filepath.Join(t.TempDir(), "old.yaml")
	require.NoError(t, os.WriteFile(old, []byte(editedExample(t, "maxReplicas: 2", reusedDisks+"2")), 0o644))
	levels := []string{"any", "restart", "capacity", "restart,capacity", "data-loss", "never"}
	for name, test := range map[string]struct {
		replicas string
		edit     []string
		failing  []string
	}{
		"nothing":    {"2", []string{"8Gi", "8192Mi"}, nil},
		"harmless":   {"3", nil, []string{"any"}},
		"an address": {"2", []string{"LoadBalancer", "NodePort"}, []string{"any", "restart", "restart,capacity"}},
		"data":       {"1", nil, []string{"any", "restart", "capacity", "restart,capacity", "data-loss"}},
		"capacity": {"2", []string{"name: kubevirt-credentials", "name: other"}, []string{
			"any", "restart", "capacity", "restart,capacity",
		}},
		"a bad input": {"x", nil, levels},
	} {
		input := editedExample(t, append(test.edit, "maxReplicas: 2", reusedDisks+test.replicas)...)
		var failing []string
		for _, level := range levels {
			if got := jumpset(t, input, "diff", old, "-", "--fail-on", level); got.code != exitOK {
				require.Equal(t, exitFault, got.code, got.stderr)
				failing = append(failing, level)
			}
		}
		assert.Equal(t, test.failing, failing, name)
	}
	assert.Equal(t, exitCannotRun, jumpset(t, "", "diff", old).code)
	assert.Equal(t, exitCannotRun, jumpset(t, "", "diff", old, old, "--fail-on", "restart,capcity").code)
	assert.Equal(t, exitCannotRun, jumpset(t, "", "diff", old, "absent.yaml").code)
}

func TestDiffAgainstGit(t *testing.T) {
	pool := editedExample(t, "maxReplicas: 2", reusedDisks+"2")
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	git := func(args ...string) string {
		out, err := exec.Command("git",
			append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	write("base/pool.yaml", pool)
	write("base/kustomization.yaml", "resources: [pool.yaml]")
	write("prod/kustomization.yaml", "resources: [../base]")
	write(".gitattributes", "base export-ignore")
	git("init", "--quiet")
	git("add", ".")
	git("commit", "--quiet", "--message", "Add a pool")
	assert.Equal(t, outcome{stdout: "No changes.\n"}, jumpset(t, "", "diff", "--base", "HEAD", "prod"))

	write("new/pool.yaml", pool)
	assert.Contains(t, jumpset(t, "", "diff", "--base", "HEAD", "new").stdout, "because: the set is added")

	write("app.yaml", "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a, namespace: argocd}, "+
		"spec: {source: {path: prod, plugin: {name: jumpset}}}}")
	require.NoError(t, os.RemoveAll("new"))
	require.NoError(t, os.Rename("prod", "moved"))
	assert.Contains(t, jumpset(t, "", "diff", "--base", "HEAD").stdout, "is refused: the folder that it names has gone")

	require.NoError(t, os.RemoveAll("prod"))
	before := git("status", "--short")
	got := jumpset(t, "", "diff", "--base", "HEAD", "prod", "-o", "markdown")
	assert.Equal(t, exitFault, got.code)
	assert.Contains(t, got.stdout, "- **loses data**")
	assert.Contains(t, got.stdout, "`my-vms/ubuntu-1-root`")
	assert.Contains(t, got.stdout, "(`HEAD:base/pool.yaml:")
	assert.Equal(t, before, git("status", "--short"))

	assert.Contains(t, jumpset(t, "", "diff", "--base", "nowhere", "base").stderr, `no revision "nowhere"`)
	assert.Contains(t, jumpset(t, "", "diff", "--base", "HEAD", "typo").stderr, "exists neither here nor in HEAD")
}
