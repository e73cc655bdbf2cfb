//go:build live

package live_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

// theFirstLease goes on where the README's commands end.
func theFirstLease(l *lab) {
	alice := l.shell("alice", "--selector", "pool=fedora")
	alice.keyed = true
	assert.Contains(l.t, alice.enter("! j ssh -- uname"), "j power on")
	assert.Equal(l.t, "Linux\n", alice.enter("j power on && j ssh -- uname"))
	alice.assertEvidence()
	alice.assertConsole()
	alice.saveKey("alice.key")
	replica := l.leasedOf("fedora")
	assert.Equal(l.t, releasedImage, l.exporterPod(replica).Spec.Containers[0].Image)
	assert.Contains(l.t, alice.enter("! j storage flash "+disks+"/second.img"), "container disk")
	l.switchInAnyOrder(alice, replica)
	alice.leaveFile("alice")
	alice.assertDisk("first", "alice")
	alice.leave()

	bob := l.shell("bob", "--name="+replica)
	bob.keyed = true
	bob.assertPower(false)
	bob.enter("j power on")
	bob.assertDisk("first")
	bob.assertOnlyItsKeyWorks("alice.key")
	bob.leave()
	assert.NotContains(l.t, l.statesOf(replica), "Failed")
	assert.NotContains(l.t, l.statesOf(replica), "has not picked up")
}

// switchInAnyOrder begins and ends with the guest running.
func (l *lab) switchInAnyOrder(s *session, replica string) {
	first := s.boot()
	s.enter("j power on")
	s.assertPower(true)
	assert.Equal(l.t, first, s.boot(), "a second power-on does nothing")

	s.enter("j power cycle")
	assert.NotEqual(l.t, first, s.boot())
	l.awaitState(replica, contract.StateLeased, "restarted")

	s.ssh("poweroff -d 1 >/dev/null 2>&1 &")
	l.awaitState(replica, contract.StateLeased, "has stopped")
	assert.Contains(l.t, l.run("jumpset status --target-context target || true"), "its VM has stopped")
	assert.Contains(l.t, l.statesOf(replica), "its VM has stopped")
	s.assertPower(false)
	s.enter("j power on")
	s.ssh("poweroff -d 1 >/dev/null 2>&1 &")
	l.awaitState(replica, contract.StateLeased, "has stopped")
	s.enter("j power off && j power off")
	assert.Nil(l.t, cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica))

	// Power-on returns when QEMU runs, so this switches off without waiting for the guest.
	s.enter("j power on && j power off && j power on")
	s.assertPower(true)
}

// aBrokenWarmGuestIsReplaced takes from a guest the server that is probed, and its power button.
func aBrokenWarmGuestIsReplaced(l *lab) {
	l.newGuestPool("warm",
		append(with("powerOn: true", "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}",
			"forwardPorts: {web: 8080}", "terminationGracePeriodSeconds: 3600"), "Tunnel", "NodePort")...)
	alice := l.shell("alice", ofSet("warm"))
	alice.ssh("rm /bin/httpd /etc/acpi/PWRF/*; kill $(pidof httpd)")
	l.awaitSuccess("kubectl --context target wait --for=condition=Ready=false virtualmachineinstance/warm-0")
	// kube-proxy takes a moment to hear of that.
	time.Sleep(5 * time.Second)
	alice.leaveFile("alice")
	alice.leave()

	bob := l.shell("bob", ofSet("warm"))
	bob.assertDisk("first")
	bob.leave()
}

func powerOnGivesKubeVirtsReason(l *lab) {
	// The quota counts only the pods of one priority class, so other scenarios go on.
	l.run("kubectl create priorityclass rationed --value=1 --dry-run=client -o yaml | kubectl apply -f -")
	quota := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.target.Namespace, Name: "no-room"},
		Spec: corev1.ResourceQuotaSpec{
			Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")},
			ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{
				ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn,
				Values: []string{"rationed"},
			}}},
		},
	}
	create(l.target, quota)
	p := l.newGuestPool("stuck", append(containerDisk("registry.example.com/typo:1"),
		with("priorityClassName: rationed")...)...)

	s := l.shell("alice", ofSet("stuck"))
	assert.Contains(l.t, s.enter("! j power on"), "exceeded quota: no-room")
	s.assertPower(false)
	l.awaitState("stuck-0", contract.StateLeased, "exceeded quota: no-room")
	l.awaitSuccess("! jumpset status stuck --target-context target")
	s.enter("j power off")
	l.target.Run("delete", "resourcequota", quota.Name)
	assert.Regexp(l.t, "ErrImagePull|ImagePullBackOff", s.enter("! j power on"))
	s.enter("j power off")
	assert.Nil(l.t, cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, "stuck-0"))
	s.leave()

	// The next lease would meet the same.
	l.awaitState("stuck-0", contract.StateFailed, "ImagePull")
	l.run("! jumpset status stuck --target-context target --wait --timeout 5s")
	p.merge("registry.example.com/typo:1", diskImage)
	l.awaitState("stuck-0", contract.StateAvailable)
	assert.Nil(l.t, cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, "stuck-0"))
}

// containerDisk returns the pair that has testdata/pool.yaml boot from one.
func containerDisk(image string) []string {
	return []string{storageKey + "      type: dataVolume\n      " + httpSource + diskSize, "    image: " + image}
}
