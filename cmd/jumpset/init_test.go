package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/golden"
)

var initFiles = []string{"pool/pool.yaml", "argocd/app-project.yaml", "argocd/applicationset.yaml"}

func initialized(t *testing.T, dir, file string) string {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS(dir), file)
	require.NoError(t, err)
	return string(text)
}

func TestArgoCDExampleIsCurrent(t *testing.T) {
	repository := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(repository, ".git"), 0o755))
	dir := filepath.Join(repository, "examples", "argocd")
	require.Equal(t, exitOK, jumpset(t, "", "init", dir, "--name", "fedora").code)
	for _, file := range initFiles {
		golden.Check(t, "../../examples/argocd/"+file, initialized(t, dir, file))
	}
}

func TestInitWritesAPoolWithNoFindingsUnderAnyName(t *testing.T) {
	for dir, name := range map[string]string{
		"fedora": "fedora", "My Pool_2": "my-pool-2", "001": `"001"`, "no": `"no"`, "日本": "pool",
		strings.Repeat("a", 80): strings.Repeat("a", 52),
	} {
		dir = filepath.Join(t.TempDir(), dir)
		require.Equal(t, exitOK, jumpset(t, "", "init", dir).code)
		assert.Contains(t, initialized(t, dir, initFiles[0]), "  name: "+name+"\n")
		got := jumpset(t, "", "render", "--strict", "-f", filepath.Join(dir, "pool"))
		assert.Equal(t, exitOK, got.code, got.stderr)
		assert.Equal(t, 2, strings.Count(got.stdout, "kind: VirtualMachine\n"))
	}
}

func TestInitKeepsFlagsAsText(t *testing.T) {
	dir := t.TempDir()
	require.Equal(t, exitOK, jumpset(t, "", "init", dir, "--repo", "git@example.com:a b #c", "--target-cluster", "true").code)
	text := initialized(t, dir, initFiles[2])
	assert.Contains(t, text, `repoURL: "git@example.com:a b #c"`+"\n")
	assert.Contains(t, text, `destination: "true"`+"\n")
}

func TestInitOverwritesNothing(t *testing.T) {
	for _, file := range initFiles {
		dir := t.TempDir()
		path := filepath.Join(dir, file)
		require.NoError(t, os.Mkdir(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte("mine"), 0o644))

		got := jumpset(t, "", "init", dir)
		assert.Equal(t, exitFault, got.code)
		assert.Contains(t, got.stderr, path)
		assert.Equal(t, "mine", initialized(t, dir, file))
		written, err := filepath.Glob(dir + "/*/*")
		require.NoError(t, err)
		assert.Equal(t, []string{path}, written)
	}
}

func TestInitRefusesBadNames(t *testing.T) {
	for _, flag := range []string{"--name", "--namespace", "--target-namespace", "--argocd-namespace"} {
		dir := filepath.Join(t.TempDir(), "pool")
		got := jumpset(t, "", "init", dir, flag, "Not_OK")
		assert.Equal(t, exitCannotRun, got.code)
		assert.Contains(t, got.stderr, flag+` "Not_OK": use at most`)
		assert.NoDirExists(t, dir)
	}
}

func TestKubectlAppliesTheProjectFirst(t *testing.T) {
	dir := t.TempDir()
	require.Equal(t, exitOK, jumpset(t, "", "init", dir).code)
	inOrder, err := filepath.Glob(filepath.Join(dir, "argocd", "*"))
	require.NoError(t, err)
	first, err := os.ReadFile(inOrder[0])
	require.NoError(t, err)
	assert.Contains(t, string(first), "kind: AppProject")
}

func TestInitFinishesWhatAnInterruptedRunBegan(t *testing.T) {
	dir := t.TempDir()
	require.Equal(t, exitOK, jumpset(t, "", "init", dir).code)
	want := initialized(t, dir, initFiles[2])
	require.NoError(t, os.Remove(filepath.Join(dir, initFiles[2])))
	require.Equal(t, exitOK, jumpset(t, "", "init", dir).code)
	assert.Equal(t, want, initialized(t, dir, initFiles[2]))
	assert.Equal(t, exitFault, jumpset(t, "", "init", dir).code)
}
