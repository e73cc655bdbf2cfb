//go:build live

package live_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

const (
	// Pieces of testdata/pool.yaml to add to, or to replace.
	parameters = "  parameters:\n"
	storageKey = "    storage:\n"
	httpSource = `source: {http: {url: "https://images.example.com/first.img"}}`
)

// with returns the pair that adds parameters.
func with(lines ...string) []string {
	return []string{parameters, parameters + "    " + strings.Join(lines, "\n    ") + "\n"}
}

func persistentStateIsWiped(l *lab) {
	// KubeVirt cuts the name of this VM's state claim short.
	const set = "windows-11-enterprise-24h2-secureboot"
	l.newPool(set, with("tpm: {persistent: true}")...)
	for _, name := range []string{"alice", "bob"} {
		l.awaitState(set+"-0", contract.StateAvailable)
		s := l.shell(name, "--name="+set+"-0")
		found := s.visit(name).Found
		require.Len(l.t, found, 2, "the root disk and the state")
		assert.Equal(l.t, []string{"first.img"}, slices.Concat(slices.Collect(maps.Values(found))...))
		s.leave()
	}
}

// aResetWaitsForNoGuest ends one lease with a guest that has powered itself off, and one with a guest that hangs.
func aResetWaitsForNoGuest(l *lab) {
	l.newPool("stops", with("terminationGracePeriodSeconds: 3600")...)
	for _, word := range []string{powerOff, hang, "last"} {
		s := l.shell("alice", ofSet("stops"))
		assert.Equal(l.t, []string{"first.img"}, s.visit(word).Found["root"], "before %s", word)
		if word == powerOff {
			l.awaitState("stops-0", contract.StateLeased, "has stopped")
		}
		s.leave()
	}
}

func stockPreferencesAreAdmitted(l *lab) {
	preferences := strings.Fields(l.target.Run("get", "virtualmachineclusterpreferences",
		"-o", "jsonpath={.items[*].metadata.name}"))
	require.Greater(l.t, len(preferences), 50)
	for _, name := range preferences {
		pair := with("preference: {name: "+name+"}", "resources: {cpu: 8, memory: 16Gi}")
		l.write("preferences/"+name+".yaml",
			[]byte(strings.NewReplacer("NAME", strings.ReplaceAll(name, ".", "-"), pair[0], pair[1]).Replace(poolYAML)))
	}
	admitted := l.run("jumpset render --strict --cluster target -f preferences | kubectl --context target create --dry-run=server -f -")
	assert.Equal(l.t, len(preferences), strings.Count(admitted, "virtualmachine.kubevirt.io/"))
}

func slowStorageIsNoFault(l *lab) {
	p := l.newPool("slow", storageKey, storageKey+"      storageClassName: slow\n", "  provisioner:",
		"  reclaimPolicy: Retain\n  provisioner:")
	l.awaitState("slow-0", contract.StateAvailable)

	p.merge("first.img", "next.img", "minReplicas: 1", "minReplicas: 2", "maxReplicas: 1", "maxReplicas: 2")
	eventually(l.t, "the new replica", func(c *assert.CollectT) {
		assert.NotEqual(l.t, "Degraded", p.application(c, "slow-target").Status.Health.Status)
		state, cause := l.state("slow-1")
		assert.Equal(c, contract.StateAvailable, state, cause)
	})
	assert.Equal(l.t, []string{"next.img"}, l.storage.append(l.storage.volumeOf(l.target.Namespace, "slow-1-root")),
		"a lasting disk waits for the new image")
	assert.NotContains(l.t, l.statesOf("slow-0")+l.statesOf("slow-1"), "Failed")
}

func mistakesNameTheirCause(l *lab) {
	create(l.target, goldenImage(l.target.Namespace, "golden-plain", "plain"),
		goldenImage(l.target.Namespace, "golden-csi", "standard"))
	mistakes := map[string]struct {
		change []string
		cause  string
	}{
		"no-class": {[]string{storageKey, storageKey + "      storageClassName: typo\n"}, `"typo" not found`},
		"small-plain": {
			[]string{httpSource, "storageClassName: plain\n      source: {pvc: {name: golden-plain}}"},
			"smaller than the source",
		},
		"small-csi": {[]string{httpSource, "source: {pvc: {name: golden-csi}}"}, "smaller than the source"},
		"no-datasource": {
			[]string{httpSource, "sourceRef: {kind: DataSource, name: typo}"}, "correct the disk's source",
		},
		"no-instancetype": {with("instancetype: {name: typo}"), `"typo" not found`},
		"no-preference":   {with("preference: {name: typo}"), `"typo" not found`},
		"no-claim": {
			with("disks: [{name: data, persistentVolumeClaim: {claimName: typo}}]"),
			"PersistentVolumeClaim my-vms/typo",
		},
		"no-secret": {with("cloudInitNoCloud: {secretRef: {name: typo}}"), "Secret my-vms/typo"},
	}
	p := l.initPool("mistakes")
	p.git.run("rm " + p.file("pool.yaml"))
	for name, mistake := range mistakes {
		p.git.write(p.file(name+".yaml"), []byte(strings.ReplaceAll(poolYAML, "NAME", name)))
		p.change(name+".yaml", mistake.change...)
	}
	p.install()
	for name, mistake := range mistakes {
		l.awaitState(name+"-0", contract.StateFailed, mistake.cause)
		assert.NotContains(l.t, l.statesOf(name+"-0"), "Available")
	}
}

func diffKnowsWhatIsRefused(l *lab) {
	p := l.newPool("arm", "minReplicas: 1", "minReplicas: 0")
	p.awaitSynced()
	p.change("pool.yaml", with("architecture: arm64")...)
	assert.Contains(l.t, p.git.run("jumpset diff --base HEAD "+p.file("")), "is refused")
	apply := "jumpset render --cluster target -f " + p.file("") +
		" | kubectl --context target apply --dry-run=server -f -"
	refusal, err := p.git.try(apply)
	require.Error(l.t, err)
	assert.Contains(l.t, refusal, "machine.type is not supported")

	p.change("pool.yaml", with("machine: {type: virt}")...)
	assert.NotContains(l.t, p.git.run("jumpset diff --base HEAD "+p.file("")), "is refused")
	p.git.run(apply)
}

func disksMatchKubeVirts(l *lab) {
	l.target.Run("create", "priorityclass", "urgent", "--value=10")
	l.newPool("alike", with("priorityClassName: urgent")...)
	l.awaitState("alike-0", contract.StateAvailable)
	s := l.shell("alice", ofSet("alike"))
	s.enter("true")
	ours := cluster.Get[cdiv1.DataVolume](l.target, "alike-0-root")
	l.target.Run("delete", "datavolume", ours.Name, "--cascade=foreground")
	s.visit("alice")
	theirs := cluster.Get[cdiv1.DataVolume](l.target, ours.Name)
	s.leave()

	assert.Equal(l.t, theirs.Spec, ours.Spec)
	assert.Equal(l.t, theirs.Labels, ours.Labels)
	assert.ElementsMatch(l.t, slices.Collect(maps.Keys(theirs.Annotations)),
		slices.Collect(maps.Keys(ours.Annotations)))
	assert.Equal(l.t, theirs.OwnerReferences[0].UID, ours.OwnerReferences[0].UID)
}
