//go:build live

package live_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

// greet prints the first line of an SSH server, as a command that something else runs sees it.
func greet(from, address, port string) string {
	return from + " timeout 10 bash -c 'head -c 7 </dev/tcp/" + address + "/" + port + "' | grep SSH-2.0"
}

const fromPeer = "ip netns exec peer"

func (l *lab) fromPodOf(replica string) string {
	return "kubectl exec " + l.exporterPod(replica).Name + " --"
}

func (l *lab) addressOf(replica string) string {
	return cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica).Status.Interfaces[0].IP
}

func (l *lab) servicesOf(replica string) []corev1.Service {
	return cluster.List[corev1.ServiceList](l.target, client.MatchingLabels{contract.LabelReplica: replica}).Items
}

func (l *lab) assertRefused(command string) {
	l.t.Helper()
	output, err := l.try(command)
	assert.Error(l.t, err, command)
	assert.Regexp(l.t, "refused|exit code 124|^$", output, command)
}

// onlyTheHolderGetsIn has a default pool beside one with a node port, which shows that each other way would work.
func onlyTheHolderGetsIn(l *lab) {
	l.newGuestPool("shut", slices.Concat(containerDisk(diskImage), []string{"sshAccess: Tunnel", "forwardPorts: {ssh: 22}"},
		with("powerOn: true", "readinessProbe: {tcpSocket: {port: 22}, periodSeconds: 2}"))...)
	p := l.newGuestPool("ajar", append(containerDisk(diskImage), "Tunnel", "NodePort")...)
	bob := l.shell("bob", ofSet("ajar"))
	bob.enter("j power on")
	bob.boot()
	fromGuest := func(s *session, replica string) string {
		return s.ssh("echo | timeout 5 nc " + l.addressOf(replica) + " 22 2>&1 | head -c 7")
	}
	assertShut := func() {
		assert.NotEqual(l.t, "SSH-2.0", fromGuest(bob, "shut-0"))
		l.assertRefused(greet(l.fromPodOf("ajar-0"), l.addressOf("shut-0"), "22"))
		assert.Empty(l.t, l.servicesOf("shut-0"))
	}
	assertShut()
	alice := l.shell("alice", ofSet("shut"))
	alice.assertDisk("first")
	assertShut()
	assert.Equal(l.t, "SSH-2.0", fromGuest(alice, "ajar-0"))
	l.run(greet(l.fromPodOf("shut-0"), l.addressOf("ajar-0"), "22"))
	l.run(greet(fromPeer, host, fmt.Sprint(l.servicesOf("ajar-0")[0].Spec.Ports[0].NodePort)))
	alice.leave()

	// A lease keeps the way in that it has begun with.
	p.merge("NodePort", "Tunnel")
	time.Sleep(5 * time.Second)
	bob.leaveFile("bob")
	bob.leave()
	carol := l.shell("carol", ofSet("ajar"))
	carol.enter("j power on")
	carol.assertDisk("first")
	l.assertRefused(greet(l.fromPodOf("ajar-0"), l.addressOf("ajar-0"), "22"))
	carol.leave()
}

// allowFromIsEnforced lets in the lab's peer, which is outside the cluster, and shuts out a pod.
func allowFromIsEnforced(l *lab) {
	const replica = "closed-0"
	p := l.newGuestPool("closed", append(containerDisk(diskImage), "Tunnel", "LoadBalancer")...)
	s := l.shell("alice", ofSet("closed"))
	s.enter("j power on")
	s.boot()

	require.Len(l.t, l.servicesOf(replica), 1)
	service, fromPod := l.servicesOf(replica)[0].Spec, l.fromPodOf(replica)
	nodePort := fmt.Sprint(service.Ports[0].NodePort)
	routes := []string{
		greet(fromPod, host, nodePort), greet(fromPod, service.ClusterIP, "22"),
		greet(fromPod, l.addressOf(replica), "22"),
	}
	for _, route := range routes {
		l.awaitSuccess(route)
	}

	p.merge(with("service: {allowFrom: [" + peer + "/32]}")...)
	l.awaitSuccess("! " + routes[0])
	for _, route := range routes {
		l.assertRefused(route)
	}
	l.run(greet(fromPeer, host, nodePort))
	s.assertConsole()
	s.leave()
}
