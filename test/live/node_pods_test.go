//go:build live

package live_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// aReusedReplicaCanBeStopped ends three pods that have each served a lease.
func aReusedReplicaCanBeStopped(l *lab) {
	const replica = "reuse-0"
	p := l.newGuestPool("reuse",
		"  minReplicas:", "  recycleStrategy: InPlaceReuse\n  scaleDownCooldown: 5s\n  minReplicas:")
	use := func(client string, found ...string) *session {
		s := l.shell(client, ofSet("reuse"))
		s.enter("j power on")
		s.assertDisk("first", found...)
		s.leaveFile(client)
		return s
	}
	release := func(s *session) *corev1.Pod {
		pod := l.exporterPod(replica)
		s.leave()
		l.awaitState(replica, contract.StateAvailable)
		require.Equal(l.t, pod.UID, l.exporterPod(replica).UID, "the pod outlives its lease")
		return pod
	}

	pod := release(use("alice"))
	l.run("jumpset reset --yes " + replica)
	l.awaitSuccessor(pod, contract.StateAvailable)

	pod = release(use("bob"))
	p.merge(parameters, "  images: {exporter: {image: '"+mainImage+"'}}\n"+parameters)
	l.awaitSuccessor(pod, contract.StateAvailable)
	assert.Equal(l.t, mainImage, l.exporterPod(replica).Spec.Containers[0].Image)

	onMain := use("carol", "bob")
	onMain.assertConsole()
	onMain.enter("j storage flash https://images.example.com/second.img && j power on")
	onMain.assertDisk("second")
	release(onMain)
	p.merge("minReplicas: 1", "minReplicas: 0")
	l.awaitState(replica, contract.StateStandby)
	eventually(l.t, "the pod to go", func(c *assert.CollectT) { assert.Empty(c, l.podsOf(replica)) })
	assert.NotContains(l.t, l.statesOf(replica), "Failed")
}

// signal sends one to the exporter's own process, and not to the shell around it.
func (l *lab) signal(pod *corev1.Pod, name string) {
	l.t.Helper()
	l.management.Run("exec", pod.Name, "--", "sh", "-c", "kill -"+name+" $(pgrep -f '^[^ ]*python[^ ]* [^ ]*jmp run')")
}

func faultyExportersAreReplaced(l *lab) {
	const replica = "faulty-0"
	l.newGuestPool("faulty", containerDisk(diskImage)...)
	lease := l.createLease("alice", ofSet("faulty"))
	s := l.shell("alice", "--lease="+lease)
	s.enter("j power on")
	boot := s.boot()
	s.leave()

	crashed := l.exporterPod(replica)
	l.management.Run("exec", crashed.Name, "--", "sh", "-c", "echo its last words >/proc/1/fd/2")
	l.signal(crashed, "KILL")
	l.awaitSuccessor(crashed, contract.StateLeased)
	events := l.statesOf(replica)
	assert.Contains(l.t, events, "137")
	assert.Contains(l.t, events, "its last words")

	// A pod that is deleted serves its lease to the end.
	deleted := l.exporterPod(replica)
	s = l.shell("alice", "--lease="+lease)
	assert.Equal(l.t, boot, s.boot(), "the guest outlives its exporter")
	l.management.Run("delete", "pod", deleted.Name, "--wait=false")
	time.Sleep(20 * time.Second)
	s.assertPower(true)
	s.leave()
	l.jmp("alice", "delete leases", lease)
	l.awaitSuccessor(deleted, contract.StateAvailable)

	// An exporter that freezes in a lease does not hear of its end.
	frozen := l.exporterPod(replica)
	lease = l.createLease("bob", ofSet("faulty"))
	s = l.shell("bob", "--lease="+lease)
	s.assertPower(false)
	s.leave()
	l.signal(frozen, "STOP")
	l.jmp("bob", "delete leases", lease)
	l.awaitSuccessor(frozen, contract.StateAvailable)

	// One that freezes while idle has only the kubelet's one signal to go by.
	frozen = l.exporterPod(replica)
	l.signal(frozen, "STOP")
	l.management.Run("delete", "pod", frozen.Name, "--wait=false")
	l.awaitSuccessor(frozen, contract.StateAvailable)
	assert.NotContains(l.t, l.statesOf(replica), "does not stop")
}

func aPodServesOneLease(l *lab) {
	const replica, scale = "once-0", "kubectl scale deployment jumpset-watcher --replicas="
	l.newGuestPool("once")
	l.run(scale + "0")
	l.t.Cleanup(func() { l.run(scale + "1") })
	l.awaitSuccess("! kubectl get pods -o name | grep jumpset-watcher")

	alice := l.shell("alice", ofSet("once"))
	alice.enter("j power on")
	alice.leaveFile("alice")
	pod := l.exporterPod(replica)
	lease := l.createLease("bob", ofSet("once"))
	alice.leave()

	l.awaitSuccess("kubectl logs " + pod.Name + " | grep 'The exporter has run'")
	read := "PATH=" + program("") + ":$PATH timeout 30 jmp shell --client-config " + clientFile("bob") +
		" --lease=" + lease + " -- j power read"
	output, err := l.try(read)
	assert.Error(l.t, err)
	assert.NotContains(l.t, output, "voltage")

	l.run(scale + "1")
	bob := l.shell("bob", "--lease="+lease)
	bob.enter("j power on")
	bob.assertDisk("first")
	assert.NotEqual(l.t, pod.UID, l.exporterPod(replica).UID)
	bob.leave()
	assert.Contains(l.t, l.run(read), "voltage", "the same command works on a new pod")
	l.jmp("bob", "delete leases", lease)
}
