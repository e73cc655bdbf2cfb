//go:build e2e

package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// job is a process to measure.
type job struct {
	command []string
	stdin   string
	// exit is the code that it must end with, and says is something that it must then print.
	exit int
	says string
}

type usage struct{ seconds, cpuSeconds, megabytes float64 }

func (j job) measure(b *testing.B) usage {
	cmd := exec.Command(j.command[0], j.command[1:]...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(j.stdin), &stderr
	// On Linux a child's peak starts at its parent's, so bring that down.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	start := time.Now()
	_ = cmd.Run()
	state, said := cmd.ProcessState, stderr.String()[:min(stderr.Len(), 2000)]
	require.Equal(b, j.exit, state.ExitCode(), said)
	require.Contains(b, said, j.says)
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024 // macOS counts in bytes
	}
	return usage{time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak / 1e6}
}

// report gives the median times, and the highest resident size.
func report(b *testing.B, prefix string, usages []usage) {
	sorted := func(of func(usage) float64) (values []float64) {
		for _, u := range usages {
			values = append(values, of(u))
		}
		slices.Sort(values)
		return values
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sorted(func(u usage) float64 { return u.seconds })[len(usages)/2], prefix+"s")
	b.ReportMetric(sorted(func(u usage) float64 { return u.cpuSeconds })[len(usages)/2], prefix+"cpu-s")
	b.ReportMetric(sorted(func(u usage) float64 { return u.megabytes })[len(usages)-1], prefix+"MB")
}

// save writes a file in a folder of its own.
func save(t testing.TB, name, text string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}
