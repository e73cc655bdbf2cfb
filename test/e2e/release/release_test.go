//go:build e2e

// Package release_test installs jumpset outside the checkout, as a user would.
package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/cluster"
)

const example = "examples/kustomize/overlays/prod"

func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", command, &stderr)
	return string(stdout)
}

// rendersTheExample checks a program against the golden file that came with it.
func rendersTheExample(t *testing.T, program, tree string) {
	t.Helper()
	want, err := os.ReadFile(filepath.Join(tree, example, "rendered.golden"))
	require.NoError(t, err)
	assert.Equal(t, string(want), run(t, t.TempDir(), program, "render", "-f", filepath.Join(tree, example)))
}

func TestInstallFromAnArchive(t *testing.T) {
	dist, home := t.TempDir(), t.TempDir()
	run(t, cluster.Root(t), "make", "dist", "VERSION=v0.0.0-test", "DIST="+dist,
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)

	name := "jumpset_v0.0.0-test_" + runtime.GOOS + "_" + runtime.GOARCH
	assert.Equal(t, name+".tar.gz: OK\n", run(t, dist, "shasum", "-a", "256", "--check", "checksums.txt"))
	run(t, home, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))

	tree := filepath.Join(home, name)
	program := filepath.Join(tree, "jumpset")
	assert.FileExists(t, filepath.Join(tree, "LICENSE"))
	assert.Contains(t, run(t, tree, "helm", "show", "chart", "manifests/helm/jumpset"), "version: 0.0.0-test")
	assert.Contains(t, run(t, home, program, "version"), "v0.0.0-test")
	assert.Contains(t, run(t, home, "go", "version", "-m", program), "CGO_ENABLED=0")
	rendersTheExample(t, program, tree)
}

// This installs what is committed, and so notices a file that is not.
func TestInstallFromAGitURL(t *testing.T) {
	tree, bin := t.TempDir(), t.TempDir()
	run(t, tree, "git", "clone", "--quiet", "file://"+cluster.Root(t), ".")
	t.Setenv("GOBIN", bin)
	run(t, tree, "go", "install", "./cmd/jumpset")
	rendersTheExample(t, filepath.Join(bin, "jumpset"), tree)
}
