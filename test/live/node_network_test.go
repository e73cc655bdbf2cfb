//go:build live

package live_test

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

// allowFromIsEnforced lets in the lab's peer, which is outside the cluster, and shuts out a pod.
func allowFromIsEnforced(l *lab) {
	const replica = "closed-0"
	p := l.newGuestPool("closed", containerDisk(diskImage)...)
	s := l.shell("alice", ofSet("closed"))
	s.enter("j power on")
	s.boot()

	services := cluster.List[corev1.ServiceList](l.target, client.MatchingLabels{contract.LabelReplica: replica}).Items
	require.Len(l.t, services, 1)
	nodePort := fmt.Sprint(host, "/", services[0].Spec.Ports[0].NodePort)
	routes := []string{
		nodePort, services[0].Spec.ClusterIP + "/22",
		cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica).Status.Interfaces[0].IP + "/22",
	}
	greet := func(from, route string) string {
		return from + " timeout 10 bash -c 'head -c 7 </dev/tcp/" + route + "' | grep SSH-2.0"
	}
	fromPod := "kubectl exec " + l.exporterPod(replica).Name + " --"
	for _, route := range routes {
		l.awaitSuccess(greet(fromPod, route))
	}

	p.merge(with("service: {allowFrom: [" + peer + "/32]}")...)
	l.awaitSuccess("! " + greet(fromPod, nodePort))
	for _, route := range routes {
		output, err := l.try(greet(fromPod, route))
		assert.Error(l.t, err, route)
		assert.Regexp(l.t, "refused|exit code 124", output, route)
	}
	l.run(greet("ip netns exec peer", nodePort))
	s.assertConsole()
	s.leave()
}
