package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/golden"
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
	require.Equal(t, exitOK,
		jumpset(t, "", "init", dir, "--repo", "git@example.com:a b #c", "--target-cluster", "true").code)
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

// inRepository makes the working directory a clone of origin that has the examples.
func inRepository(t *testing.T, origin string) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")))
	t.Chdir(dir)
	require.NoError(t, exec.Command("sh", "-c", `git init --quiet && git remote add origin "$0"`, origin).Run())
}

func TestInitTakesTheURLFromOriginWithoutItsCredentials(t *testing.T) {
	for origin, want := range map[string]string{
		"https://user:hunter2@git.example.org/a.git": "https://git.example.org/a.git",
		"git@git.example.org:a.git":                  "git@git.example.org:a.git",
		"ssh://git@git.example.org/a.git":            "ssh://git@git.example.org/a.git",
		"/srv/a.git":                                 "file:///srv/a.git",
	} {
		t.Run(want, func(t *testing.T) {
			inRepository(t, origin)
			got := jumpset(t, "", "init", "pools/a")
			assert.NotRegexp(t, "hunter2|no Git repository|no remote", got.stderr)
			assert.Contains(t, initialized(t, "pools/a", initFiles[2]),
				"repoURL: "+want+"\n        targetRevision: HEAD\n        path: pools/a/pool\n")
		})
	}
}

func TestInitSaysWhenItIsOutsideARepository(t *testing.T) {
	dir := t.TempDir()
	assert.Contains(t, jumpset(t, "", "init", dir).stderr, "is in no Git repository")
	got := jumpset(t, "", "init", "--path", filepath.Join(dir, "pool"))
	assert.Equal(t, exitFault, got.code)
	assert.Contains(t, got.stderr, "is in no Git repository")
}

func TestInitAdoptsAnExistingPath(t *testing.T) {
	inRepository(t, "https://git.example.org/a.git")
	require.Equal(t, exitOK, jumpset(t, "", "init", "--path", "examples/kustomize/overlays/prod").code)
	assert.NoDirExists(t, "apps/prod/pool")
	applications := initialized(t, "apps/prod", initFiles[2])
	assert.Contains(t, applications, "path: examples/kustomize/overlays/prod\n")
	assert.Contains(t, applications, "namespace: lab-prod\n")
	assert.NotContains(t, applications, "- name: namespace")

	text := strings.ReplaceAll(initialized(t, "examples/basic", "pool.yaml"), "  namespace: jumpstarter-lab\n", "")
	text += "---\n{apiVersion: v1, kind: Namespace, metadata: {name: my-vms}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: other}}"
	require.NoError(t, os.WriteFile("examples/basic/pool.yaml", []byte(text), 0o600))
	require.Equal(t, exitOK, jumpset(t, "", "init", "--path", "examples/basic", "-n", "team", "there").code)
	assert.Contains(t, initialized(t, "there", initFiles[2]), "- name: namespace\n              string: team\n")
	assert.Contains(t, initialized(t, "there", initFiles[1]), "name: there\n", "two paths may end alike")
	assert.Contains(t, initialized(t, "there", initFiles[1]),
		"- name: in-cluster\n      namespace: other\n  clusterResourceWhitelist:\n    - group: \"\"\n      kind: Namespace\n")

	assert.Contains(t, jumpset(t, "", "init", "--path", "examples/basic", "examples/basic").stderr,
		"would sync themselves")
	require.NoError(t, os.Mkdir("empty", 0o755))
	assert.Equal(t, exitFault, jumpset(t, "", "init", "--path", "empty").code)
	assert.NoDirExists(t, "apps/empty")
}

func TestInitLeavesTheUserToOpenShift(t *testing.T) {
	t.Chdir(t.TempDir())
	require.Zero(t,
		jumpset(t, "", "init", "p", "--repo", "https://example.com/r", "--argocd-namespace", "openshift-gitops").code)
	rendered := jumpset(t, "", "render", "-f", "p/pool", "--strict")
	assert.Contains(t, rendered.stdout, "runAsNonRoot")
	assert.NotContains(t, rendered.stdout, "runAsUser")
}
