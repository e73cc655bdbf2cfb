//go:build live

package live_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const cgroupRoot = "/sys/fs/cgroup"

// controllers are those that programs.sh mounts.
var controllers = []string{"blkio", "cpu", "cpuacct", "cpuset", "devices", "freezer", "memory", "pids"}

// makeCgroups returns the node's cgroups, which lie beneath this process's own and go when the test ends.
func makeCgroups(t *testing.T) (dirs []string) {
	made := map[string]folder{}
	for line := range strings.Lines(folder{t, "/proc/self"}.read("cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if controller, own := fields[1], fields[2]; slices.Contains(controllers, controller) {
			dir := filepath.Join(cgroupRoot, controller, own, fmt.Sprint("jumpset-lab-", os.Getpid()))
			require.NoError(t, os.Mkdir(dir, 0o755))
			t.Cleanup(func() { removeCgroup(t, dir) })
			dirs, made[controller] = append(dirs, dir), folder{t, dir}
		}
	}
	require.Len(t, made, len(controllers), "version 1 cgroups, with a hierarchy for each of %v", controllers)
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		made["cpuset"].write(name, []byte(made["cpuset"].read("../"+name)))
	}
	// The whole node would otherwise weigh as much as one process beside it.
	made["cpu"].write("cpu.shares", []byte("6144"))
	// No pod can open KVM, not even a privileged one. runc needs the right to make the device.
	made["devices"].write("devices.deny", []byte("c 10:232 rw"))
	return dirs
}

func removeCgroup(t *testing.T, top string) {
	eventually(t, top+" to go", func(c *assert.CollectT) {
		var dirs []string
		require.NoError(c, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return err
		}))
		for _, dir := range slices.Backward(dirs) {
			require.NoError(c, os.Remove(dir))
		}
	})
}
