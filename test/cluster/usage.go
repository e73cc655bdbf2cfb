//go:build e2e || live

package cluster

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// CPUTime is what the threads of a running process have used. It needs Linux.
func CPUTime(t testing.TB, pid int) (total time.Duration) {
	files, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var used time.Duration
		_, err = fmt.Sscan(string(text), &used)
		require.NoError(t, err)
		total += used
	}
	return total
}

// PeakMegabytes is the highest resident size that a running process has had. It needs Linux.
func PeakMegabytes(t testing.TB, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes float64
	_, err = fmt.Sscan(string(rest), &kibibytes)
	require.NoError(t, err)
	return kibibytes * 1024 / 1e6
}
