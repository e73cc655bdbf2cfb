//go:build e2e

// Package hosts_test runs the built program under the real kustomize, kubectl and
// kpt, and as Argo CD would, and checks the install manifests.
package hosts_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/jumpset/jumpset/test/cluster"
)

// workspace is a user's machine: jumpset on PATH, an empty home, and a working
// directory with a copy of examples/ and manifests/.
type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace {
	t.Helper()
	binary := cluster.Binary(t)
	w := workspace{t, t.TempDir()}
	for _, name := range []string{"examples", "manifests"} {
		require.NoError(t, os.CopyFS(w.path(name), os.DirFS(filepath.Join(cluster.Root(t), name))))
	}
	t.Setenv("PATH", filepath.Dir(binary)+":"+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("KUSTOMIZE_PLUGIN_HOME", "")
	return w
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

// try runs a command line as a user would type it.
func (w workspace) try(line string) (stdout, stderr string, err error) {
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", line)
	var out, errOut bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

func (w workspace) run(line string) string {
	w.Helper()
	stdout, stderr, err := w.try(line)
	require.NoError(w, err, "%s\n%s", line, stderr)
	return stdout
}

// fail returns the complaint of a command that must fail and print nothing.
func (w workspace) fail(line string) string {
	w.Helper()
	stdout, stderr, err := w.try(line)
	require.Error(w, err, line)
	require.Empty(w, stdout, line)
	return stderr
}

func (w workspace) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	require.NoError(w, err)
	return string(data)
}

func (w workspace) write(name, text string) {
	w.Helper()
	require.NoError(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	require.NoError(w, os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w workspace) edit(name, old, replacement string) {
	w.Helper()
	text := w.read(name)
	require.Contains(w, text, old)
	w.write(name, strings.Replace(text, old, replacement, 1))
}

// files returns the content of every file below dir.
func (w workspace) files(dir string) map[string]string {
	w.Helper()
	files := map[string]string{}
	require.NoError(w, fs.WalkDir(os.DirFS(w.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = w.read(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// objects runs a command and returns what it prints by kind/namespace/name.
func (w workspace) objects(line string) map[string]*unstructured.Unstructured {
	w.Helper()
	nodes, err := kio.FromBytes([]byte(w.run(line)))
	require.NoError(w, err)
	require.NotEmpty(w, nodes, line)
	objects := map[string]*unstructured.Unstructured{}
	for _, node := range nodes {
		text, err := node.MarshalJSON()
		require.NoError(w, err)
		object := &unstructured.Unstructured{}
		require.NoError(w, object.UnmarshalJSON(text))
		key := node.GetKind() + "/" + node.GetNamespace() + "/" + node.GetName()
		require.NotContains(w, objects, key, "printed twice")
		objects[key] = object
	}
	return objects
}

// as converts an object to its Go type, refusing fields that the type lacks.
func as[T any](t *testing.T, object *unstructured.Unstructured) *T {
	t.Helper()
	require.NotNil(t, object)
	typed := new(T)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true))
	return typed
}
