package kube

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// TokenKey holds an exporter's token in the Secret that Jumpstarter issues.
const TokenKey = "token"

var secretKeys = []string{
	TokenKey, contract.KubeconfigKey, contract.WatcherKubeconfigKey, contract.ConfigKey, contract.DriversKey,
	contract.PrivateKey, contract.PublicKey,
}

// trim drops what the watcher never reads. That is most of its memory, all that
// changes with a heartbeat, and what other people keep in their Secrets.
func trim(object client.Object) {
	object.SetManagedFields(nil)
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	object.SetAnnotations(only(object.GetAnnotations(), func(key string) bool {
		return ours(key) || key == contract.AnnotationSyncOptions || key == contract.AnnotationCompareOptions
	}))
	if _, selectable := object.(*jumpstarter.Exporter); !selectable {
		object.SetLabels(only(object.GetLabels(), func(key string) bool {
			return ours(key) || key == labelPersistentState
		}))
	}
	trimBody(object)
}

func trimBody(object client.Object) {
	switch o := object.(type) {
	case *corev1.Secret:
		o.Data = only(o.Data, func(key string) bool { return slices.Contains(secretKeys, key) })
	case *corev1.ConfigMap:
		o.BinaryData = nil
	case *appsv1.Deployment:
		o.Spec = appsv1.DeploymentSpec{Replicas: o.Spec.Replicas}
		failures := slices.DeleteFunc(o.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
			return c.Type != appsv1.DeploymentReplicaFailure
		})
		o.Status = appsv1.DeploymentStatus{Conditions: slices.Clone(failures)}
	case *corev1.Pod:
		o.Spec = corev1.PodSpec{SchedulingGates: o.Spec.SchedulingGates}
	case *corev1.Node:
		o.Spec = corev1.NodeSpec{Unschedulable: o.Spec.Unschedulable}
		conditions := o.Status.Conditions
		o.Status = corev1.NodeStatus{Addresses: o.Status.Addresses}
		for _, c := range conditions {
			o.Status.Conditions = append(o.Status.Conditions, corev1.NodeCondition{Type: c.Type, Status: c.Status})
		}
	case *corev1.Service:
		o.Spec.Selector = nil
	case *corev1.PersistentVolumeClaim:
		o.Spec, o.Status = corev1.PersistentVolumeClaimSpec{}, corev1.PersistentVolumeClaimStatus{Phase: o.Status.Phase}
	case *policyv1.PodDisruptionBudget:
		o.Status = policyv1.PodDisruptionBudgetStatus{}
	case *networkingv1.NetworkPolicy:
		o.Spec = networkingv1.NetworkPolicySpec{}
	case *corev1.Event:
		o.Count, o.LastTimestamp, o.Series = 0, o.FirstTimestamp, nil
	case *jumpstarter.Exporter:
		o.Status.Devices = slices.Clone(o.Status.Devices[:min(len(o.Status.Devices), 1)])
	case *jumpstarter.Lease:
		if o.Status.Ended {
			o.Spec, o.Status.Conditions, o.OwnerReferences = jumpstarter.LeaseSpec{}, nil, nil
		}
	case *cdiv1.DataVolume:
		// Each further restart of an image's importer would bring back every replica of its pool.
		o.Status.RestartCount = min(o.Status.RestartCount, 1)
	case *kubevirtv1.VirtualMachine:
		trimVM(o)
	case *kubevirtv1.VirtualMachineInstance:
		ready := slices.ContainsFunc(o.Status.Conditions, IsReady)
		o.Spec = kubevirtv1.VirtualMachineInstanceSpec{
			TerminationGracePeriodSeconds: o.Spec.TerminationGracePeriodSeconds,
			Domain:                        kubevirtv1.DomainSpec{CPU: o.Spec.Domain.CPU, Memory: o.Spec.Domain.Memory},
		}
		o.Status = kubevirtv1.VirtualMachineInstanceStatus{Phase: o.Status.Phase}
		if ready {
			o.Status.Conditions = []kubevirtv1.VirtualMachineInstanceCondition{
				{Type: kubevirtv1.VirtualMachineInstanceReady, Status: corev1.ConditionTrue},
			}
		}
	}
}

func trimVM(vm *kubevirtv1.VirtualMachine) {
	if template := vm.Spec.Template; template != nil {
		volumes := slices.DeleteFunc(template.Spec.Volumes, func(v kubevirtv1.Volume) bool {
			return len(volumeNeeds(v)) == 0
		})
		*template = kubevirtv1.VirtualMachineInstanceTemplateSpec{Spec: kubevirtv1.VirtualMachineInstanceSpec{
			Volumes: slices.Clone(volumes), AccessCredentials: template.Spec.AccessCredentials,
			PriorityClassName: template.Spec.PriorityClassName,
		}}
	}
	vm.Status = kubevirtv1.VirtualMachineStatus{
		PrintableStatus: vm.Status.PrintableStatus, Conditions: vm.Status.Conditions, Ready: vm.Status.Ready,
		StateChangeRequests: vm.Status.StateChangeRequests,
	}
}

func ours(key string) bool { return strings.HasPrefix(key, contract.Group+"/") }

// only returns a new map, since a Go map does not shrink.
func only[V any](all map[string]V, keep func(string) bool) (kept map[string]V) {
	for key, value := range all {
		if keep(key) {
			if kept == nil {
				kept = map[string]V{}
			}
			kept[key] = value
		}
	}
	return kept
}
