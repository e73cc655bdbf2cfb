//go:build e2e || live

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root returns the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	_, file, _, ok := runtime.Caller(0)
	require.True(t, ok && filepath.IsAbs(file), "build the e2e tests without -trimpath")
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var build struct {
	sync.Once
	err error
}

// Binary returns the path of jumpset, built once in each test process. It is
// the file that `make build` writes, so an unchanged one is not linked again.
func Binary(t testing.TB) string {
	t.Helper()
	path := filepath.Join(Root(t), "bin", "jumpset")
	build.Do(func() {
		cmd := exec.Command("go", "build", "-o", path, "./cmd/jumpset")
		cmd.Dir, cmd.Env = Root(t), append(os.Environ(), "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			build.err = fmt.Errorf("go build: %w\n%s", err, output)
		}
	})
	require.NoError(t, build.err)
	return path
}
