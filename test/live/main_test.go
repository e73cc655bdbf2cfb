//go:build live

// Package live_test runs jumpset's image under the shipped manifests, with the real
// Argo CD, Jumpstarter, KubeVirt and CDI, in two labs. TestNode has a real node, on which
// guests boot. TestLive has two API servers, and the files named standin_ play their
// nodes: the kubelet, the storage, virt-handler and the guests. docs/contributing/testing.md says how
// to run them.
package live_test

import (
	"flag"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	// host is the lab's address, and peer that of the stand-in lab's CDI controller, which
	// needs a network namespace of its own because it and CDI's API server both bind :8443.
	host, peer = "192.0.2.1", "192.0.2.2"
	// scratch is on a file system that goes when the lab does.
	scratch = "/run/lab"
)

// prelude runs in new namespaces, before the test. Several upstream programs bind
// fixed ports on all interfaces, and this keeps those off the machine's network.
const prelude = `
mount -t proc proc /proc
# CDI takes the size for free space. Disks are sparse.
mount -t tmpfs -o mode=755,size=500g tmpfs /run
mkdir ` + scratch + `
ip link set lo up
ip netns add peer
ip link add lab type veth peer name lab netns peer
ip address add ` + host + `/30 dev lab
ip link set lab up
ip -n peer address add ` + peer + `/30 dev lab
ip -n peer link set lab up
# No exec: as process 1, the shell collects what containers leave behind.
TMPDIR=` + scratch + ` "$@"
exit
`

func enclosed() bool { return os.Getenv("TMPDIR") == scratch }

// enclose runs a top-level test again in namespaces of its own, with more variables.
func enclose(t *testing.T, env ...string) {
	pattern := "^" + t.Name() + "$"
	if _, scenarios, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + scenarios
	}
	// An interrupt ends the lab, and leaves this process to clean up.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, "sh",
		slices.Concat([]string{"-e", "-c", prelude, "lab"}, os.Args, []string{"-test.run", pattern})...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, env
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); !strings.HasSuffix(strings.ToLower(name), "_proxy") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	// The end of a process namespace's first process ends all the others.
	runtime.LockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWPID | syscall.CLONE_NEWNET,
		Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
	}
	require.NoError(t, cmd.Run(), "the lab")
}
