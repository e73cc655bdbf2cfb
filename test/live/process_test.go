//go:build live

package live_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/test/cluster"
)

const (
	// patience is generous because some twenty programs share the machine.
	patience = 3 * time.Minute
	tick     = 250 * time.Millisecond
)

func eventually(t testing.TB, what string, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, tick, "waiting for "+what)
}

// logDir is the top-level test's.
func logDir(t testing.TB) string {
	top, _, _ := strings.Cut(t.Name(), "/")
	return filepath.Join(cluster.Root(t), "bin", "live-logs", top)
}

// logFile is appended to by whatever runs under a name.
func logFile(t testing.TB, name string) *os.File {
	file, err := os.OpenFile(filepath.Join(logDir(t), name+".log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	assert.NoError(t, err)
	return file
}

// daemon is a program that runs until the lab ends.
type daemon struct {
	t    *testing.T
	name string
	env  []string
	argv []string
	pid  int
	// stop kills it.
	stop func()
}

func startDaemon(t *testing.T, name string, env []string, argv ...string) *daemon {
	d := &daemon{t: t, name: name, env: env, argv: argv}
	d.start()
	t.Cleanup(func() { d.stop() })
	return d
}

func (d *daemon) start() {
	ctx, cancel := context.WithCancel(context.Background())
	cmd, log := exec.CommandContext(ctx, d.argv[0], d.argv[1:]...), logFile(d.t, d.name)
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = scratch, log, log
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + scratch, "TMPDIR=" + scratch, "GOGC=300"},
		d.env...)
	require.NoError(d.t, cmd.Start())
	d.pid = cmd.Process.Pid
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := cmd.Wait()
		assert.Error(d.t, ctx.Err(), "%s ended (%v); see %s", d.name, err, log.Name())
	}()
	d.stop = func() { cancel(); <-ended }
}

func awaitListener(t *testing.T, address string) {
	t.Helper()
	eventually(t, address+" to listen", func(c *assert.CollectT) {
		connection, err := net.Dial("tcp", address)
		require.NoError(c, err)
		assert.NoError(c, connection.Close())
	})
}

// folder is where a user types commands.
type folder struct {
	t   testing.TB
	dir string
}

func (f folder) try(line string) (string, error) {
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", line)
	cmd.Dir = f.dir
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (f folder) run(line string) string {
	f.t.Helper()
	output, err := f.try(line)
	require.NoError(f.t, err, "%s\n%s", line, output)
	return output
}

// awaitSuccess repeats a command until it succeeds.
func (f folder) awaitSuccess(line string) {
	f.t.Helper()
	eventually(f.t, line, func(c *assert.CollectT) {
		output, err := f.try(line)
		assert.NoError(c, err, output)
	})
}

func (f folder) read(name string) string {
	f.t.Helper()
	text, err := os.ReadFile(filepath.Join(f.dir, name))
	require.NoError(f.t, err)
	return string(text)
}

// write returns the file's path.
func (f folder) write(name string, text []byte) string {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f.t, os.WriteFile(path, text, 0o644))
	return path
}

func (f folder) writeYAML(name string, value any) {
	f.t.Helper()
	text, err := yaml.Marshal(value)
	require.NoError(f.t, err)
	f.write(name, text)
}
