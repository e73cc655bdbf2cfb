package kube

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrNoPod says that an instance's pod has been deleted, as by a drain.
var ErrNoPod = errors.New("its pod is gone")

// consoleLines is more than a guest writes while it shuts down.
const consoleLines = "2000"

func (c *dialed) Console(ctx context.Context, instance client.Object) (string, error) {
	s, pods := c.current(), corev1.PodList{}
	if err := s.client.List(ctx, &pods, client.InNamespace(c.namespace), podsOf(instance)); err != nil {
		return "", err
	}
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil })
	if i < 0 {
		return "", ErrNoPod
	}
	text, err := s.subresources.Get().AbsPath("/api/v1").Namespace(c.namespace).
		Resource("pods").Name(pods.Items[i].Name).SubResource("log").
		Param("container", string(kubevirtv1.GuestConsoleLog)).Param("tailLines", consoleLines).DoRaw(ctx)
	return string(text), err
}
