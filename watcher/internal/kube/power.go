package kube

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Machine is a VM with its instance, which may be nil. Read the VM first: KubeVirt drops
// a request to start once the instance exists, so in that order one of the two is seen.
type Machine struct {
	VM       *kubevirtv1.VirtualMachine
	Instance *kubevirtv1.VirtualMachineInstance
}

// Manual says that the VM's power is no part of its spec.
func (m Machine) Manual() bool { return m.strategy() == kubevirtv1.RunStrategyManual }

func (m Machine) strategy() kubevirtv1.VirtualMachineRunStrategy {
	strategy, _ := m.VM.RunStrategy() // KubeVirt admits no VM that gives an error
	return strategy
}

func (m Machine) askedTo(action kubevirtv1.StateChangeRequestAction) bool {
	return slices.ContainsFunc(m.VM.Status.StateChangeRequests,
		func(request kubevirtv1.VirtualMachineStateChangeRequest) bool { return request.Action == action })
}

// leaving says that the instance has been told to go.
func (m Machine) leaving() bool {
	return m.Instance.DeletionTimestamp != nil || m.askedTo(kubevirtv1.StopRequest)
}

// On says that the VM runs or is going to, unless somebody stops it.
func (m Machine) On() bool {
	alive := m.Instance != nil && !m.Instance.IsFinal() && !m.leaving()
	bySpec := !m.Manual() && m.strategy() != kubevirtv1.RunStrategyHalted
	return alive || bySpec || m.askedTo(kubevirtv1.StartRequest)
}

// Finished says that the instance has ended by itself. It holds the disks until it is deleted.
func (m Machine) Finished() bool { return m.Instance != nil && m.Instance.IsFinal() && !m.leaving() }

// ShuttingDown is how long the guest has been given to stop, if it has been told to.
func (m Machine) ShuttingDown() time.Duration {
	if m.Instance == nil || m.Instance.IsFinal() || !m.leaving() {
		return 0
	}
	grace := ptr.Deref(m.Instance.Spec.TerminationGracePeriodSeconds, kubevirtv1.DefaultGracePeriodSeconds)
	return time.Duration(grace) * time.Second
}

// Start starts a Manual VM, after a write that is worth making only if KubeVirt would.
func (m Machine) Start(ctx context.Context, cluster Cluster, first func() error) error {
	if err := m.ask(ctx, cluster, "start", kubevirtv1.StartOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
		return err
	}
	if err := first(); err != nil {
		return err
	}
	return m.ask(ctx, cluster, "start", kubevirtv1.StartOptions{})
}

// Stop makes the next request towards a VM with no instance and no pending start. The guest
// has the VM's grace period to shut down in.
func (m Machine) Stop(ctx context.Context, cluster Cluster) error { return m.stop(ctx, cluster, nil) }

// Cut is Stop, with no time for the guest.
//
// After its guest has gone, a launcher pod holds the disks for eight more seconds, while it looks for
// Istio. A kubelet heeds only a pod's first delete, so a short one must come before KubeVirt's.
func (m Machine) Cut(ctx context.Context, cluster Cluster) error {
	if m.Instance != nil {
		err := cluster.Client().DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(cluster.Namespace()),
			podsOf(m.Instance), client.GracePeriodSeconds(1))
		// The role may leave this out.
		if err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return m.stop(ctx, cluster, new(int64(0)))
}

func podsOf(instance client.Object) client.MatchingLabels {
	return client.MatchingLabels{kubevirtv1.CreatedByLabel: string(instance.GetUID())}
}

func (m Machine) stop(ctx context.Context, cluster Cluster, grace *int64) error {
	switch stoppable := m.Instance != nil && !m.Instance.IsFinal(); {
	case stoppable:
		return m.ask(ctx, cluster, "stop", kubevirtv1.StopOptions{GracePeriod: grace})
	case m.Finished():
		return Delete(ctx, cluster, m.Instance)
	}
	// KubeVirt refuses to stop a VM whose start is waiting for its disks.
	return PatchStatus(ctx, cluster, m.VM, func(vm *kubevirtv1.VirtualMachine) { vm.Status.StateChangeRequests = nil })
}

func (m Machine) ask(ctx context.Context, cluster Cluster, action string, options any) error {
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	return cluster.AskKubeVirt(ctx, m.VM.Name, action, body)
}
