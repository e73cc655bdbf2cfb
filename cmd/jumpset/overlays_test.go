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

func TestTwoOverlaysMayNotRenderOneVM(t *testing.T) {
	twoLabs(t)
	require.NoError(t, os.CopyFS("new/overlays/staging", os.DirFS("new/overlays/prod")))
	replaceIn(t, "new/overlays/staging/kustomization.yaml", "namespace: lab-prod", "namespace: lab-staging")
	for _, command := range [][]string{{"validate", "-f", "new"}, {"diff", "old", "new"}} {
		got := jumpset(t, "", command...)
		assert.Equal(t, exitFault, got.code)
		assert.Regexp(t, `spec.parameters.namespace: VM .*prod-fedora-0 is also rendered by new/overlays/prod`, got.stderr)
	}
	replaceIn(t, "new/overlays/staging/kustomization.yaml", "namespace: lab-staging",
		"namespace: lab-staging\ncommonAnnotations: {gitops.jumpstarter.dev/accept: shared-vm}")
	assert.Equal(t, exitOK, jumpset(t, "", "validate", "-f", "new").code)
}

func TestABrokenOverlayFailsNoOtherDiff(t *testing.T) {
	twoLabs(t)
	replaceIn(t, "old/overlays/dev/kustomization.yaml", "resources:", "resourcez:")
	got := jumpset(t, "", "diff", "old", "new")
	assert.Equal(t, []any{exitOK, "No changes.\n"}, []any{got.code, got.stdout})
	assert.Contains(t, got.stderr, "warning: new/overlays/dev is not compared")
}

func TestDiffTakesAnOldSideThatALaterRuleRefuses(t *testing.T) {
	twoLabs(t)
	replaceIn(t, "old/base/pool.yaml", "  parameters:\n", "  parameters:\n    cloudInit: no header\n")
	got := jumpset(t, "", "diff", "old", "new")
	assert.Equal(t, []any{exitOK, ""}, []any{got.code, got.stderr})
	assert.Contains(t, got.stdout, "applies at next power-on")
}

func TestOneEditOfABaseIsExplainedOnce(t *testing.T) {
	twoLabs(t)
	for _, side := range []string{"old", "new"} {
		require.NoError(t, os.CopyFS(side+"/overlays/staging", os.DirFS(side+"/overlays/prod")))
		replaceIn(t, side+"/overlays/staging/kustomization.yaml", "namespace: lab-prod",
			"namespace: lab-staging\ncommonAnnotations: {gitops.jumpstarter.dev/accept: shared-vm}")
	}
	replaceIn(t, "new/base/pool.yaml", "  parameters:\n", "  parameters:\n    rng: {}\n")
	assert.Contains(t, jumpset(t, "", "diff", "old", "new").stdout,
		"Pool lab-prod/prod-fedora (in new/overlays/prod) and lab-staging/prod-fedora (in new/overlays/staging)\n")
}
