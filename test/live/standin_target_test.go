//go:build live

package live_test

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/cluster"
)

// targetNode is the target's kubelet and virt-handler. It runs no container: it does
// to the volumes what each of CDI's pods would, and reports as that would.
type targetNode struct {
	*storage
	// lastWords has what each instance's guest was last told.
	lastWords map[types.UID]string
}

func (l *lab) startTargetNode() {
	l.addStorageClasses()
	l.storage = &storage{node: l.newNode(l.target), content: map[string][]string{}}
	n := targetNode{l.storage, map[types.UID]string{}}
	network := &guests{targetNode: n, listening: map[string]func() error{}}
	n.play(n.provision, n.runPods, n.runInstances, network.serve)
	n.react(l.t, &corev1.Pod{}, n.runPods)
	n.react(l.t, &kubevirtv1.VirtualMachineInstance{}, n.runInstances)
}

func (n targetNode) runPods() {
	for _, pod := range all[corev1.PodList](n.node).Items {
		switch {
		case pod.Spec.NodeName == "":
		case pod.DeletionTimestamp != nil:
			n.remove(&pod)
		case pod.Status.Phase == corev1.PodPending:
			n.report(&pod, corev1.PodRunning, corev1.ContainerStatus{Ready: true, State: running()})
		case pod.Status.Phase == corev1.PodRunning:
			n.work(&pod)
		}
	}
}

func (n targetNode) work(pod *corev1.Pod) {
	env := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	_, provisionsOnly := pod.Annotations[kubevirtv1.EphemeralProvisioningObject]
	switch {
	case strings.HasPrefix(pod.Name, "importer-"):
		n.importImage(pod, cmp.Or(env["IMPORTER_ENDPOINT"], "blank"))
	case strings.HasSuffix(pod.Name, "-source-pod"):
		n.copyTo(pod, env["UPLOAD_URL"])
	case strings.HasPrefix(pod.Name, "size-detection"):
		n.complete(pod, "1073741824")
	case strings.HasPrefix(pod.Name, "prep-"), provisionsOnly:
		n.complete(pod, "")
	}
}

func (n targetNode) complete(pod *corev1.Pod, message string) {
	n.report(pod, corev1.PodSucceeded, corev1.ContainerStatus{
		State: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", Message: message},
		},
	})
}

func (n targetNode) onlyVolume(pod *corev1.Pod) string {
	return cmp.Or(slices.Collect(maps.Values(n.volumesOf(pod)))...)
}

func (n targetNode) fill(pod *corev1.Pod, words ...string) {
	if volume := n.onlyVolume(pod); len(n.append(volume)) == 0 {
		n.append(volume, words...)
	}
}

// importImage downloads nothing: the disk holds the last part of the image's URL.
func (n targetNode) importImage(pod *corev1.Pod, from string) {
	n.fill(pod, path.Base(from))
	n.complete(pod, `{"message":"Import Complete"}`)
}

// copyTo is a host-assisted clone, to the pod behind https://NAME.NAMESPACE.svc.
func (n targetNode) copyTo(from *corev1.Pod, upload string) {
	address, _ := url.Parse(upload)
	name, to := strings.Split(address.Hostname(), "."), &corev1.Pod{}
	if n.Get(n.ctx, client.ObjectKey{Namespace: name[1], Name: name[0]}, to) == nil &&
		to.Status.Phase != corev1.PodPending {
		n.fill(to, n.append(n.onlyVolume(from))...)
		n.complete(to, `{"message":"Clone Complete"}`)
		n.complete(from, "Clone Complete")
	}
}

func (n targetNode) runInstances() {
	for _, instance := range all[kubevirtv1.VirtualMachineInstanceList](n.node).Items {
		_ = cluster.Edit(n, &instance, func(instance *kubevirtv1.VirtualMachineInstance) {
			switch handedOver := instance.IsScheduled() || instance.IsRunning(); {
			case handedOver && n.hasStopped(instance):
				instance.Status.Phase = kubevirtv1.Succeeded
			case handedOver:
				instance.Status.Phase = kubevirtv1.Running
			}
		})
	}
}

// hasStopped reads the grace period anew each time, since a second stop may shorten it.
// An instance that stops by itself stays, with its pod, until somebody deletes it.
func (n targetNode) hasStopped(instance *kubevirtv1.VirtualMachineInstance) bool {
	switch word := n.lastWords[instance.UID]; {
	case word == powerOff:
		return true
	case instance.DeletionTimestamp == nil:
		return false
	case word == hang:
		grace := time.Duration(ptr.Deref(instance.Spec.TerminationGracePeriodSeconds, 30)) * time.Second
		return time.Since(instance.DeletionTimestamp.Time) >= grace
	}
	return true
}
