package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// twoLabs copies the kustomize example to old and new in a new working directory.
func twoLabs(t *testing.T) {
	dir := t.TempDir()
	for _, side := range []string{"old", "new"} {
		require.NoError(t, os.CopyFS(filepath.Join(dir, side), os.DirFS("../../examples/kustomize")))
	}
	t.Chdir(dir)
}

func replaceIn(t *testing.T, file, old, now string) {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Contains(t, string(text), old)
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(text), old, now, 1)), 0o644))
}

func TestValidateJudgesEachOverlayAndNoBase(t *testing.T) {
	twoLabs(t)
	got := jumpset(t, "", "validate", "--strict", "-f", "new")
	require.Equal(t, exitOK, got.code, got.stderr)
	assert.Regexp(t, `^NAMESPACE.*OVERLAY\nlab-dev .* new/overlays/dev\nlab-prod .* new/overlays/prod\n$`, got.stdout)

	replaceIn(t, "new/base/pool.yaml", "maxReplicas", "maxReplicaz")
	got = jumpset(t, "", "validate", "-f", "new")
	assert.Equal(t, exitFault, got.code)
	assert.Regexp(t, `new/base/pool.yaml:\d+: .*\(in new/overlays/dev\)`, got.stderr)
}

func TestDiffComparesOverlayByOverlay(t *testing.T) {
	twoLabs(t)
	require.NoError(t, os.Rename("new/overlays/dev", "new/overlays/test"))
	assert.Equal(t, outcome{stdout: "No changes.\n"}, jumpset(t, "", "diff", "old", "new"),
		"a renamed overlay is known by its pools")

	require.NoError(t, os.RemoveAll("new/overlays/prod"))
	got := jumpset(t, "", "diff", "old", "new", "--fail-on", "capacity")
	assert.Equal(t, exitFault, got.code)
	assert.Contains(t, got.stdout, "Pool lab-prod/prod-fedora (in new/overlays/prod)")
	assert.NotContains(t, got.stdout, "lab-dev")
}
