//go:build live

package live_test

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/test/cluster"
)

// theGuidesPoolBoots runs what the guide has under "Usage", on its pool as it is written.
func theGuidesPoolBoots(l *lab) {
	p := l.newGuidesPool()
	p.awaitHealthy()
	alice := l.shell("alice", "-l", "app=kubevirt-pool")
	alice.enter("j power on")
	alice.assertPower(true)
	alice.assertConsole()
	alice.leaveFile("alice")
	replica := l.leasedOf("kubevirt-pool")

	assert.Contains(l.t, alice.enter("j adb shell cat /etc/image"), "first")
	port := 10000 + sessions.Add(1)
	alice.enter(fmt.Sprintf("j web forward-tcp %d >/dev/null 2>&1 & web=$!", port))
	l.awaitSuccess(fmt.Sprintf("curl --silent --show-error --max-time 10 127.0.0.1:%d/image | grep -x first", port))
	alice.enter("kill $web")

	p.nothingStopsTheGuest(alice, replica)
	alice.assertDisk("first", "alice")

	// The pool names no upload proxy, so the drivers take the one that CDI publishes.
	l.run("kubectl create -f " + nodeFile(l.t, "ingress.yaml"))
	alice.enter("j storage flash " + disks + "/second.qcow2")
	l.run("kubectl delete -f " + nodeFile(l.t, "ingress.yaml"))
	alice.enter("j power on")
	alice.assertDisk("second")
	assert.Contains(l.t, alice.enter("j adb shell cat /etc/image"), "second", "adb finds the new boot")
	alice.leaveFile("alice")
	alice.enter("j power off")
	alice.assertPower(false)
	alice.leave()

	bob := l.shell("bob", "--name="+replica)
	bob.enter("j power on")
	bob.assertDisk("first")
	bob.leave()
}

// nothingStopsTheGuest applies the pool in each way, and then syncs a change to the VM.
func (p pool) nothingStopsTheGuest(s *session, replica string) {
	boot, instance := s.boot(), cluster.Get[kubevirtv1.VirtualMachineInstance](p.target, replica).UID
	assertRunning := func(after string) {
		assert.Equal(p.t, boot, s.boot(), after)
		vm := cluster.Get[kubevirtv1.VirtualMachine](p.target, replica)
		assert.Equal(p.t, kubevirtv1.RunStrategyManual, *vm.Spec.RunStrategy, after)
		now := cluster.Get[kubevirtv1.VirtualMachineInstance](p.target, replica)
		assert.Equal(p.t, instance, now.UID, after)
		assert.Nil(p.t, now.DeletionTimestamp, after)
	}
	for _, flags := range []string{"", "--server-side --force-conflicts"} {
		applied := p.git.run("jumpset render --cluster target -f " + p.file("") +
			" | kubectl --context target apply " + flags + " -f -")
		assert.Contains(p.t, applied, "virtualmachine.kubevirt.io/"+replica)
		assertRunning("kubectl apply " + flags)
	}

	assert.NotContains(p.t, p.run("kubectl -n argocd get application guide-target -o jsonpath={.spec}"), "runStrategy")
	p.change("class-full.yaml", "cpu: 4", "cpu: 2")
	p.push()
	p.awaitSynced()
	assert.EqualValues(p.t, 2,
		cluster.Get[kubevirtv1.VirtualMachine](p.target, replica).Spec.Template.Spec.Domain.CPU.Cores)
	p.syncByHand()
	assertRunning("a sync")
}

// syncByHand applies all of the target's objects again.
func (p pool) syncByHand() {
	p.awaitIdle(p.name + "-target")
	assert.Regexp(p.t, `Phase: +Succeeded`, p.run("argocd app sync "+p.name+"-target --timeout 120"))
}
