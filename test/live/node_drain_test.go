//go:build live

package live_test

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/manual"
)

// nothingEndsALease has a warm guest that KubeVirt could migrate and give more memory, in a pool that
// kubectl applies. It cordons the only node, so it runs alone.
func nothingEndsALease(l *lab) {
	const replica = "byhand-1"
	p := l.initPool("byhand")
	p.git.write(p.file("pool.yaml"), []byte(strings.ReplaceAll(poolYAML, "NAME", p.name)))
	apply := func(pairs ...string) (string, error) {
		p.change("pool.yaml", pairs...)
		script := manual.Read(l.t, "docs/tasks/other-tools.md").Section(l.t, "Apply with kubectl").Blocks("sh")[0]
		return p.git.try(strings.ReplaceAll(script, "fedora", p.name))
	}
	output, err := apply(slices.Concat([]string{httpSource, httpSource + diskSize}, containerDisk(diskImage),
		[]string{"NodePort", "Tunnel", "maxReplicas: 1", "maxReplicas: 2"},
		with("resources: {cpu: 1, memory: 1Gi}", "powerOn: true"))...)
	require.NoError(l.t, err, output)
	s := l.shell("alice", "--name="+replica)
	boot := s.boot()
	instance := func() *kubevirtv1.VirtualMachineInstance {
		return cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica)
	}
	require.True(l.t, instance().IsMigratable())

	output, err = apply("memory: 1Gi", "memory: 2Gi")
	require.NoError(l.t, err, output)
	l.awaitSuccess(onTarget + "get -o yaml virtualmachine/" + replica + " | grep 'type: RestartRequired'")
	time.Sleep(5 * time.Second)
	assert.Equal(l.t, "1Gi", instance().Spec.Domain.Memory.Guest.String())
	assert.Equal(l.t, boot, s.boot(), "after a merge")

	output, err = apply("maxReplicas: 2", "maxReplicas: 1")
	assert.Error(l.t, err)
	assert.Contains(l.t, output, "jumpset holds this object")
	assert.Equal(l.t, boot, s.boot(), "after a prune")

	l.t.Cleanup(func() { l.run("kubectl uncordon " + nodeName) })
	drain := func(selector, timeout string) (string, error) {
		return l.try("kubectl drain " + nodeName + " --delete-emptydir-data --timeout " + timeout +
			" --pod-selector " + selector)
	}
	output, err = drain(contract.LabelVM+"="+replica, "20s")
	assert.Error(l.t, err)
	assert.Contains(l.t, output, "disruption budget")
	assert.Equal(l.t, boot, s.boot(), "after a drain")
	assert.Empty(l.t, l.target.Run("get", "virtualmachineinstancemigrations", "-o", "name"))

	l.run("kubectl uncordon " + nodeName)
	s.leave()
	eventually(l.t, "a later run to prune it", func(c *assert.CollectT) {
		output, err := apply()
		assert.NoError(c, err, output)
	})
	assert.Nil(l.t, instance())
	l.awaitState("byhand-0", contract.StateAvailable)
	output, err = drain(contract.LabelVM+"=byhand-0", "3m")
	require.NoError(l.t, err, output)
	assert.Contains(l.t, output, "evicted")
	l.run("kubectl uncordon " + nodeName)
	next := l.shell("bob", ofSet("byhand"))
	next.assertDisk("first")
	next.leave()
}
