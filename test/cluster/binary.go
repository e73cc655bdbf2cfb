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

// Binary returns the path of jumpset. It is the file that `make build` writes, so
// an unchanged one is not linked again.
func Binary(t testing.TB) string { return build(t, "jumpset", `go build -o "$0" ./cmd/jumpset`) }

// RaceBinary is Binary with the race detector, which needs a C compiler.
func RaceBinary(t testing.TB) string {
	return build(t, "jumpset-race", `CGO_ENABLED=1 go build -race -o "$0" ./cmd/jumpset`)
}

// ReleasedBinary is jumpset as of a commit, which a shallow clone may lack.
func ReleasedBinary(t testing.TB, commit string) string {
	return build(t, "jumpset-"+commit, `source=$(dirname "$0")/.`+commit+`
		mkdir -p "$source"
		git archive `+commit+` | tar -x -C "$source"
		go build -C "$source" -o "$0" ./cmd/jumpset
		rm -r "$source"`)
}

// builds has the outcome of each, so that it runs once in a test process.
var builds sync.Map

func build(t testing.TB, name, script string) string {
	t.Helper()
	path := filepath.Join(Root(t), "bin", name)
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() error {
		cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", script, path)
		cmd.Dir, cmd.Env = Root(t), append(os.Environ(), "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, output)
		}
		return nil
	}))
	require.NoError(t, once.(func() error)())
	return path
}
