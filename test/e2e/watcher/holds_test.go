//go:build e2e

package watcher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

func TestHolds(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"the policies refuse stale writes": policiesRefuseStaleWrites,
		"a replica leaves Git":             replicaLeavesGit,
		"leftovers are released":           leftoversAreReleased,
		"a hand-written VM is kept":        handWrittenVMIsKept,
	})
}

func policiesRefuseStaleWrites(t *testing.T, l *lab) {
	w := l.watch()
	l.playAll()
	l.merge()
	l.awaitState("pool-0", contract.StateAvailable)
	// The lease begins unwatched, and is protected all the same.
	w.kill()
	l.request("test", "pool-0")
	l.awaitServed("test")
	l.use("pool-0")

	try := func(side cluster.Side, user, stdin string, args ...string) error {
		_, _, err := side.TryKubectl(t, stdin,
			append([]string{"-n", side.Namespace, "--as", user, "--as-group=system:masters", "--dry-run=server"},
				args...)...)
		return err
	}
	remove := []string{"delete", "virtualmachine/pool-0"}
	for _, user := range []string{
		argoCD, "system:serviceaccount:kube-system:argocd-manager",
		"system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller",
	} {
		assert.ErrorContains(t, try(l.target, user, "", remove...), "(Forbidden)", user)
	}
	for side, objects := range map[*cluster.Side][]string{
		&l.management: {"configmap/pool-0", "exporter/pool-0", "deployment/pool-0"},
		&l.target:     {"virtualmachine/pool-0", "service/pool-0-ssh", "datavolume/" + l.image("pool-0")},
	} {
		for _, object := range objects {
			assert.ErrorContains(t, try(*side, argoCD, "", "delete", object), "jumpset holds this object", object)
			assert.NoError(t,
				try(*side, "system:serviceaccount:kube-system:namespace-controller", "", "delete", object))
		}
	}
	for _, where := range []render.Cluster{render.Management, render.Target} {
		manifests := l.manifests(l.render(where))
		assert.ErrorContains(t, try(l.side(where), argoCD, manifests, "replace", "-f", "-"), "sync without Replace")
	}
	assert.NoError(t, try(l.target, "a-person", "", remove...))
	assert.NoError(t, try(l.target, argoCD, "", "delete", "virtualmachine/pool-1"), "standby is not held")
	assert.NoError(t, try(l.management, argoCD, "", "delete", "configmap/jumpset-pool.pool"), "nor is the pool")
}

func replicaLeavesGit(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("reclaimPolicy: Delete", "reclaimPolicy: Retain", "  minReplicas: 1",
		"  recycleStrategy: InPlaceReuse\n  minReplicas: 0", "maxReplicas: 3", "maxReplicas: 2")
	l.request("staying", "pool-0")
	l.request("leaving", "pool-1")
	l.awaitServed("staying")
	l.awaitServed("leaving")
	disk := l.use("pool-1")

	l.request("queued", "")
	l.merge("maxReplicas: 2", "maxReplicas: 1")
	l.awaitQueueClosed("pool-1")
	l.steadily(func() { require.True(t, l.runs("pool-1")) })
	l.release("leaving")
	l.eventually("the replica to be pruned", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[jumpstarter.Exporter](l.management, "pool-1"))
	})
	assert.False(t, l.runs("pool-1"))
	assert.Equal(t, disk, l.rootDisk("pool-1"))
	assert.True(t, cluster.Get[jumpstarter.Lease](l.management, "queued").Waiting())

	l.merge("maxReplicas: 1", "maxReplicas: 2")
	assert.Equal(t, "pool-1", l.awaitServed("queued").Replica, "listed again, it returns")
	assert.Equal(t, disk, l.rootDisk("pool-1"))
}

func leftoversAreReleased(t *testing.T, l *lab) {
	l.setSecret("renamed", map[string][]byte{
		contract.KubeconfigKey: l.encode(l.drivers), contract.WatcherKubeconfigKey: l.encode(l.own),
	})
	l.watch()
	l.playAll()
	l.merge("  minReplicas", "  recycleStrategy: InPlaceReuse\n  minReplicas", "maxReplicas: 3", "maxReplicas: 1")
	l.request("test", "")
	l.awaitServed("test")
	l.use("pool-0")

	l.merge(", web: 8080", "", "kubevirt-credentials", "renamed")
	l.steadily(func() { require.NotNil(t, cluster.Get[corev1.Service](l.target, "pool-0-web")) })
	l.release("test")
	l.eventually("the port to be pruned", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[corev1.Service](l.target, "pool-0-web"))
	})
	l.awaitState("pool-0", contract.StateAvailable)
	assert.True(t, l.runs("pool-0"), "the new Secret leads to the same VM")
	l.awaitHeld("pool-0")
}

func handWrittenVMIsKept(t *testing.T, l *lab) {
	template := kubevirtv1.DataVolumeTemplateSpec{ObjectMeta: metav1.ObjectMeta{Name: "pool-0-root"}}
	template.Spec.Source = &cdiv1.DataVolumeSource{Blank: &cdiv1.DataVolumeBlankImage{}}
	require.NoError(t, l.target.Create(t.Context(), &kubevirtv1.VirtualMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.target.Namespace, Name: "pool-0"},
		Spec: kubevirtv1.VirtualMachineSpec{
			RunStrategy:         new(kubevirtv1.RunStrategyHalted),
			DataVolumeTemplates: []kubevirtv1.DataVolumeTemplateSpec{template},
			Template:            &kubevirtv1.VirtualMachineInstanceTemplateSpec{},
		},
	}))
	l.watch()
	l.playAll()
	disk := l.use("pool-0")

	l.merge("maxReplicas: 3", "maxReplicas: 1")
	l.awaitState("pool-0", contract.StateRetained, "no record of")
	assert.Equal(t, "UnknownPast", l.status(t).Pools[0].Replicas[0].Reason)
	assert.Contains(t, l.jumpset("", "reset", "pool-0").stderr, "pool-0-root", "it asks first")
	l.steadily(func() { require.Equal(t, disk, l.rootDisk("pool-0")) })

	require.Equal(t, 0, l.jumpset("", "reset", "pool-0", "--yes").code)
	l.awaitState("pool-0", contract.StateAvailable)
	assert.NotEqual(t, disk, l.rootDisk("pool-0"))
}
