//go:build live

package live_test

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

// This file is what a lease holder does with a guest that boots.

const diskSize = "\n      size: 128Mi"

// guestSized gives testdata/pool.yaml a tunnel, and sizes that fit the lab's guest.
var guestSized = append(with("resources: {cpu: 1, memory: 256Mi}"),
	httpSource, httpSource+diskSize, "NodePort", "Tunnel")

const plainSSH = "ssh -n -F none -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null " +
	"-o LogLevel=ERROR -o ConnectTimeout=10"

// newGuestPool returns when the first replica can be leased.
func (l *lab) newGuestPool(name string, pairs ...string) pool {
	l.t.Helper()
	p := l.newPool(name, slices.Concat(guestSized, pairs)...)
	l.awaitState(name+"-0", contract.StateAvailable)
	return p
}

// ssh waits for the guest to answer, and then runs a command in it.
func (s *session) ssh(command string) string {
	s.t.Helper()
	if s.keyed {
		return strings.TrimSpace(s.enter("j ssh -- '" + command + "'"))
	}
	_, port, _ := net.SplitHostPort(s.forwardSSH())
	ssh := "timeout 60 " + plainSSH + " -p " + port + " root@127.0.0.1 "
	s.awaitSuccess(ssh + "true")
	return strings.TrimSpace(s.run(ssh + "'" + command + "'"))
}

// boot differs each time that the guest starts.
func (s *session) boot() string {
	s.t.Helper()
	id := s.ssh("cat /proc/sys/kernel/random/boot_id")
	require.NotEmpty(s.t, id)
	return id
}

// leaveFile writes a file to the guest's root disk.
func (s *session) leaveFile(name string) { s.t.Helper(); s.ssh("touch /root/" + name + " && sync") }

// assertDisk compares the name of the guest's image, and the files that have been left on it.
func (s *session) assertDisk(image string, files ...string) {
	s.t.Helper()
	assert.Equal(s.t, append([]string{image}, files...), strings.Fields(s.ssh("cat /etc/image; ls /root")))
}

// assertConsole types at the serial console until the guest's shell has answered.
func (s *session) assertConsole() {
	s.t.Helper()
	file := fmt.Sprint("console-", sessions.Add(1))
	s.enter(`while echo 'echo answer $((6 * 7))'; do sleep 2; done | j console pipe >` + file + ` 2>&1 & console=$!`)
	s.awaitSuccess("cat " + file + "; grep -q 'answer 42' " + file)
	s.enter("kill $console")
}

func (s *session) assertPower(on bool) {
	s.t.Helper()
	assert.Contains(s.t, s.enter("j power read"), map[bool]string{true: "voltage=5.0", false: "voltage=0.0"}[on])
}

// leasedOf returns the one replica of a set that has a lease.
func (l *lab) leasedOf(set string) string {
	l.t.Helper()
	var names []string
	for _, lease := range cluster.List[jumpstarter.LeaseList](l.management).Items {
		if name := lease.Status.ExporterRef.Name; lease.Active() && strings.HasPrefix(name, set+"-") {
			names = append(names, name)
		}
	}
	require.Len(l.t, names, 1)
	return names[0]
}

func (l *lab) podsOf(replica string) []corev1.Pod {
	return cluster.List[corev1.PodList](l.management, client.MatchingLabels{contract.LabelExporter: replica}).Items
}

// exporterPod is a replica's only one.
func (l *lab) exporterPod(replica string) *corev1.Pod {
	l.t.Helper()
	pods := l.podsOf(replica)
	require.Len(l.t, pods, 1)
	return &pods[0]
}

// awaitSuccessor waits until a pod has gone, and its replica is in a state with another.
func (l *lab) awaitSuccessor(old *corev1.Pod, want contract.State) {
	l.t.Helper()
	replica := old.Labels[contract.LabelExporter]
	eventually(l.t, "a pod in place of "+old.Name, func(c *assert.CollectT) {
		pods := l.podsOf(replica)
		require.Len(c, pods, 1)
		require.NotEqual(c, old.UID, pods[0].UID)
		require.Len(c, pods[0].Status.ContainerStatuses, 1)
		assert.True(c, pods[0].Status.ContainerStatuses[0].Ready)
		state, cause := l.state(replica)
		assert.Equal(c, want, state, cause)
	})
}
