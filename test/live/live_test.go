//go:build live

package live_test

import (
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

type scenario struct {
	name string
	run  func(*lab)
}

func TestLive(t *testing.T) {
	if !enclosed() {
		requireParts(t, standInParts)
		enclose(t)
		return
	}
	l := startStandInLab(t)
	l.sideBySide("job",
		scenario{"image", imageIsAContainerFunction},
		scenario{"component", theComponentFits},
		scenario{"whole job", wholeJob},
		scenario{"the guide's pool", guidesPool},
	)
	l.sideBySide("examples", l.examples()...)
	l.sideBySide("kubevirt",
		scenario{"persistent state", persistentStateIsWiped},
		scenario{"preferences", stockPreferencesAreAdmitted},
		scenario{"admission", jumpsetAgreesWithKubeVirt},
		scenario{"stops", aResetWaitsForNoGuest},
		scenario{"slow storage", slowStorageIsNoFault},
		scenario{"mistakes", mistakesNameTheirCause},
		scenario{"architecture", diffKnowsWhatIsRefused},
		scenario{"disks match", disksMatchKubeVirts},
	)
	l.sideBySide("queue",
		scenario{"four clients", fourQueuedClients},
		scenario{"scale-down", scaleDownWithAStandingQueue},
		scenario{"two leases", twoLeasesOnOneExporter("ExitAndReplace", "first.img")},
		scenario{"two leases, reused",
			twoLeasesOnOneExporter("InPlaceReuse", "first.img", "first", "again", "resumed")},
		scenario{"booked", aBookedLeaseWakesItsReplica},
		scenario{"manual syncs", manualSyncsHaltNothing},
	)
	l.sideBySide("warm", scenario{"hooks", hooksRun}, scenario{"guest", aWarmGuestIsKeptRunning}, scenario{
		"two paths", oneSelectorSpansPaths,
	})
	// Alone, since it measures.
	l.sideBySide("rollout", scenario{"measured", aRolloutKeepsTheMinimum})
	// Each alone, since they break or renew what all pools use.
	l.sideBySide("check", scenario{"faults", checkNamesEachFault})
	l.sideBySide("rotation", scenario{"in mid-lease", aRotatedTokenIsRefused})
	// Alone, since it stops Argo CD's writes for a while.
	l.sideBySide("argocd", scenario{"in mid-prune", aLeaseSurvivesAPrune})
	// Alone, since it takes Jumpstarter from everyone.
	l.sideBySide("jumpstarter", scenario{"outage and restart", outageIsNoFault})
	// Last, since its pools are slow to go.
	l.sideBySide("sync cost", scenario{"measured", firstSyncCost})
}

func (l *lab) sideBySide(name string, scenarios ...scenario) {
	l.t.Run(name, func(t *testing.T) {
		for _, s := range scenarios {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				s.run(l.in(t))
			})
		}
	})
}

func wholeJob(l *lab) {
	p := l.newPool("job", "maxReplicas: 1", "maxReplicas: 3", "NodePort", "LoadBalancer")
	p.leaseResetAndMerge("job", "first.img", "pool.yaml", "pool.yaml")
}

// guidesPool is the same with the manifests of Jumpstarter's own guide.
func guidesPool(l *lab) {
	l.newGuidesPool().leaseResetAndMerge("kubevirt-pool", path.Base(guideDisk), "class-full.yaml", "exporterset.yaml")
}

// newGuidesPool syncs the guide's manifests as they are, where they lie beside the repository.
func (l *lab) newGuidesPool() pool {
	inputs := filepath.Join(cluster.Root(l.t), "..", "shared", "spec", "inputs")
	if _, err := os.Stat(inputs); err != nil {
		l.t.Skip("the guide's manifests are not there")
	}
	p := l.initPool("guide")
	p.git.run("rm " + p.file("pool.yaml") + "; cp --no-preserve=mode " + inputs + "/*.yaml " + p.file(""))
	p.install()
	return p
}

// leaseResetAndMerge is the whole job, for a pool of three that keeps one awake.
func (p pool) leaseResetAndMerge(set, image, classFile, setFile string) {
	p.awaitHealthy()

	alice := p.shell("alice", ofSet(set))
	first := alice.visit("alice")
	assert.Equal(p.t, []string{image}, first.Found["root"])
	assert.Equal(p.t, []string{image, "alice"}, alice.say("again").Found["root"])
	alice.leave()

	bob := p.shell("bob", "--name="+first.VM)
	second := bob.visit("bob")
	assert.Equal(p.t, first.VM, second.VM)
	assert.Equal(p.t, []string{image}, second.Found["root"], "the same VM has a new disk")

	// Two of the three are leased, and one of those is about to leave Git.
	other := set + "-2"
	if first.VM != set+"-0" {
		other = set + "-0"
	}
	carol := p.shell("carol", "--name="+other)
	third := carol.visit("carol")
	vms := func() []kubevirtv1.VirtualMachine {
		return cluster.List[kubevirtv1.VirtualMachineList](p.target,
			client.MatchingLabels{contract.LabelSet: set}).Items
	}
	p.change(classFile, image, "next.img")
	p.change(setFile, "maxReplicas: 3", "maxReplicas: 1")
	p.push()
	p.awaitSynced()
	eventually(p.t, "the idle replica to be pruned", func(c *assert.CollectT) {
		assert.Len(c, vms(), 2)
	})
	time.Sleep(10 * time.Second)
	for s, before := range map[*session]visit{bob: second, carol: third} {
		after := s.say("again")
		require.Equal(p.t, before.Boot, after.Boot)
		require.Len(p.t, after.Found["root"], 2)
		s.leave()
	}

	eventually(p.t, "the scale-down to finish, and the old image to go", func(c *assert.CollectT) {
		selector := contract.LabelReplica + " in (" + set + "-1," + set + "-2)"
		assert.Empty(c, p.management.Run("get", "exporters,configmaps,deployments,pods", "-l", selector, "-o", "name"))
		assert.Empty(c, p.target.Run("get", "virtualmachines,services,datavolumes,pvc", "-l", selector, "-o", "name"))
		assert.Regexp(c, `^\S+\n$`,
			p.target.Run("get", "datavolumes", "-l", contract.LabelImage+","+contract.LabelSet+"="+set, "-o", "name"))
	})
	dave := p.shell("dave", ofSet(set))
	assert.Equal(p.t, []string{"next.img"}, dave.visit("dave").Found["root"])
	dave.leave()
	p.awaitHealthy()
}

func outageIsNoFault(l *lab) {
	l.newPool("outage", "minReplicas: 1", "minReplicas: 2", "maxReplicas: 1", "maxReplicas: 2")
	l.awaitState("outage-0", contract.StateAvailable)
	l.awaitState("outage-1", contract.StateAvailable)
	lease := l.createLease("alice", "--name=outage-0")
	alice := l.shell("alice", "--lease="+lease)
	before := alice.visit("before")
	alice.leave()
	idle := l.storage.volumeOf(l.target.Namespace, "outage-1-root")

	l.jumpstarter.stop()
	l.awaitState("outage-1", contract.StateWaiting, "Jumpstarter", controllerAddress)
	l.awaitState("outage-0", contract.StateLeased, "Jumpstarter")
	time.Sleep(90 * time.Second)
	l.jumpstarter.start()
	back := time.Now()
	isBack := func(c *assert.CollectT) {
		_, cause := l.state("outage-0")
		assert.Empty(c, cause)
	}
	eventually(l.t, "the leased exporter to be back", isBack)
	l.t.Log("the leased exporter was back after", time.Since(back).Round(time.Second))

	alice = l.shell("alice", "--lease="+lease)
	after := alice.say("after")
	assert.Equal(l.t, before.Boot, after.Boot)
	assert.Equal(l.t, []string{"first.img", "before"}, after.Found["root"])
	alice.leave()
	l.awaitState("outage-1", contract.StateAvailable)

	// A restart with no pause ends an exporter too, unless one of its few retries comes late enough.
	l.jumpstarter.stop()
	l.jumpstarter.start()
	time.Sleep(20 * time.Second)
	eventually(l.t, "the leased exporter to be there", isBack)
	l.awaitState("outage-1", contract.StateAvailable)
	alice = l.shell("alice", "--lease="+lease)
	assert.Equal(l.t, []string{"first.img", "before", "after"}, alice.say("again").Found["root"])
	alice.leave()
	l.jmp("alice", "delete leases", lease)
	assert.Equal(l.t, idle, l.storage.volumeOf(l.target.Namespace, "outage-1-root"), "an outage costs no disk")
	assert.NotContains(l.t, l.statesOf("outage-0")+l.statesOf("outage-1"), "Failed")
}
