//go:build live

package live_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

func aWarmGuestIsKeptRunning(l *lab) {
	boot := func() types.UID {
		instance := cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, "booted-0")
		if instance != nil && instance.IsRunning() {
			return instance.UID
		}
		return ""
	}
	p := l.newPool("booted", with("powerOn: true")...)
	l.awaitState("booted-0", contract.StateAvailable)
	last := boot()
	require.NotEmpty(l.t, last)
	awaitNewBoot := func(why string) {
		eventually(l.t, "a new boot after "+why, func(c *assert.CollectT) {
			assert.NotContains(c, []types.UID{"", last}, boot())
			state, cause := l.state("booted-0")
			assert.Equal(c, []any{contract.StateAvailable, ""}, []any{state, cause})
		})
		last = boot()
	}
	for _, name := range []string{"alice", "bob"} {
		s := l.shell(name, ofSet("booted"))
		found := s.say(name)
		assert.Equal(l.t, last, found.Boot, "nobody had to power it on")
		assert.Equal(l.t, []string{"first.img"}, found.Found["root"])
		s.leave()
		awaitNewBoot("a lease")
	}

	l.target.Run("delete", "virtualmachineinstance", "booted-0")
	awaitNewBoot("the loss of its instance")
	p.merge(with("cloudInit: '#!/bin/sh'")...)
	awaitNewBoot("a merge")
	assert.Contains(l.t, l.target.Run("get", "virtualmachineinstance", "booted-0", "-o", "yaml"), "#!/bin/sh")
	assert.Equal(l.t, cluster.Get[kubevirtv1.VirtualMachine](l.target, "booted-0").Annotations[contract.AnnotationBoot],
		cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, "booted-0").Annotations[contract.AnnotationBoot])
	p.awaitHealthy()
	assert.NotContains(l.t, l.statesOf("booted-0"), "Failed")

	p.merge(with("suspend: true")...)
	l.awaitState("booted-0", contract.StateStandby, "suspended")
	eventually(l.t, "the VM to halt", func(c *assert.CollectT) { assert.Empty(c, boot()) })
	assert.NotEmpty(l.t, l.storage.volumeOf(l.target.Namespace, "booted-0-root"))
}

func hooksRun(l *lab) {
	l.newPool("hooks", append(
		with("exporter: {hooks: {beforeLease: {script: j power on}, afterLease: {script: 'sleep 8; echo all tidy'}}}"),
		"  template:\n", "  template:\n    spec: {drivers: [{name: group, children: {mains: {ref: power}}}]}\n")...)
	s := l.shell("alice", "--lease="+l.createLease("alice", ofSet("hooks")))
	assert.NotEmpty(l.t, s.say("alice").Boot, "the hook has powered it on")
	assert.Contains(l.t, s.enter("j group mains read"), "voltage")
	// As at an expiry, the hook runs only when the Lease has ended.
	l.jmp("alice", "delete leases", l.leasesOf("hooks")[0].Name)
	l.awaitState("hooks-0", contract.StateAvailable)
	assert.Contains(l.t, l.run("cat "+logDir(l.t)+"/pod-hooks-0-*"), "all tidy")
}

func aRolloutKeepsTheMinimum(l *lab) {
	p := l.newPool("roll", append(with("powerOn: true"),
		"minReplicas: 1", "minAvailableReplicas: 4", "maxReplicas: 1", "maxReplicas: 20")...)
	s, ofPool := l.newStopwatch(), client.MatchingLabels{contract.LabelSet: "roll"}
	available := func() (names []string) {
		for _, e := range all[jumpstarter.ExporterList](s.local, ofPool).Items {
			if e.Annotations[contract.AnnotationState] == string(contract.StateAvailable) &&
				len(e.Status.Devices) > 0 && s.guestIsReady(e.Name) {
				names = append(names, e.Name)
			}
		}
		return names
	}
	// Which are woken depends on the order in which the first sync made them.
	var awake []string
	s.when("four to be available", func() bool { awake = available(); return len(awake) >= 4 })

	p.change("pool.yaml", "first.img", "next.img")
	p.push()
	began, fewest := time.Now(), 4
	onOldImage := func(replica string) bool {
		return !slices.Contains(l.storage.append(l.storage.volumeOf(l.target.Namespace, replica+"-root")), "next.img")
	}
	for _, replica := range awake {
		s.when("a replica to move", func() bool {
			now := available()
			fewest = min(fewest, len(now))
			return slices.Contains(now, replica) && !onOldImage(replica)
		})
	}
	l.t.Log("from the push to the last replica:", time.Since(began).Round(time.Second),
		"with at least", fewest, "available")
	assert.Equal(l.t, 4, fewest)
}
