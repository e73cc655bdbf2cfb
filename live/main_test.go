//go:build live

// Package live_test runs jumpset's image under the shipped manifests, with the
// real Argo CD, Jumpstarter, KubeVirt and CDI on two API servers. The files named
// standin_ play the nodes: the kubelet, the storage, virt-handler and the guests.
// docs/testing.md says how to run it.
package live_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const (
	// host is the lab's address, and peer that of CDI's controller, which needs
	// a network namespace of its own because it and CDI's API server both bind :8443.
	host, peer = "192.0.2.1", "192.0.2.2"
	// scratch is on a file system that goes when the lab does.
	scratch = "/run/lab"
)

// enclose runs in new namespaces, before the tests. Several upstream programs bind
// fixed ports on all interfaces, and this keeps those off the machine's network.
const enclose = `
mount -t proc proc /proc
mount -t tmpfs -o mode=755 tmpfs /run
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

func TestMain(m *testing.M) {
	if os.Getenv("TMPDIR") == scratch {
		os.Exit(m.Run())
	}
	if missing := missingParts(); len(missing) > 0 {
		fmt.Fprintf(os.Stderr, "make live needs (see docs/testing.md):\n  %s\n", strings.Join(missing, "\n  "))
		os.Exit(2)
	}
	cmd := exec.Command("sh", append([]string{"-e", "-c", enclose, "lab"}, os.Args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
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
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "the lab:", err)
		os.Exit(1)
	}
}
