//go:build e2e

package watcher_test

import (
	"context"
	"strings"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const firstAddress = "192.0.2.1"

func (l *lab) loadBalancer(context.Context) {
	for _, service := range list[corev1.ServiceList](l.target).Items {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
			_ = l.setIngress(&service, firstAddress)
		}
	}
}

func (l *lab) setIngress(service *corev1.Service, ip string) error {
	return editStatus(l.target, service, func(s *corev1.Service) { s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip}} })
}

// createOwned creates an object in the target, as a controller does.
func (l *lab) createOwned(ctx context.Context, owner, object client.Object) error {
	object.SetNamespace(l.target.namespace)
	_ = controllerutil.SetControllerReference(owner, object, l.target.Scheme())
	return l.target.Create(ctx, object)
}

func (l *lab) kubeVirt(ctx context.Context) {
	for _, vm := range list[kubevirtv1.VirtualMachineList](l.target).Items {
		if vm.DeletionTimestamp != nil {
			continue
		}
		on, instance := *vm.Spec.RunStrategy != kubevirtv1.RunStrategyHalted, get[kubevirtv1.VirtualMachineInstance](l.target, vm.Name)
		ready := l.claimDisks(ctx, &vm, on, instance != nil)
		switch {
		case on && ready && instance == nil:
			l.startInstance(ctx, &vm)
		case !on && instance != nil:
			_ = l.target.Delete(ctx, instance)
		}
		_ = editStatus(l.target, &vm, func(vm *kubevirtv1.VirtualMachine) {
			if vm.Status.PrintableStatus, vm.Status.Ready = kubevirtv1.VirtualMachineStatusStopped, instance != nil; instance != nil {
				vm.Status.PrintableStatus = kubevirtv1.VirtualMachineStatusRunning
			}
		})
	}
}

// claimDisks adopts any DataVolume with a template's name, and makes the missing
// ones only at power-on, as the VM's annotation asks.
func (l *lab) claimDisks(ctx context.Context, vm *kubevirtv1.VirtualMachine, on, running bool) (ready bool) {
	ready = true
	for _, template := range vm.Spec.DataVolumeTemplates {
		disk := get[cdiv1.DataVolume](l.target, template.Name)
		ready = ready && disk != nil && disk.Status.Phase == cdiv1.Succeeded
		assert.False(l.t, running && (disk == nil || disk.DeletionTimestamp != nil), "%s was deleted under a running VM", template.Name)
		if disk == nil && on {
			_ = l.createOwned(ctx, vm, &cdiv1.DataVolume{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
		} else if disk != nil && metav1.GetControllerOf(disk) == nil {
			_ = edit(l.target, disk, func(disk *cdiv1.DataVolume) { _ = controllerutil.SetControllerReference(vm, disk, l.target.Scheme()) })
		}
	}
	return ready
}

func (l *lab) startInstance(ctx context.Context, vm *kubevirtv1.VirtualMachine) {
	state := map[string]string{"persistent-state-for": vm.Name}
	if tpm := vm.Spec.Template.Spec.Domain.Devices.TPM; tpm != nil && len(list[corev1.PersistentVolumeClaimList](l.target, client.MatchingLabels(state)).Items) == 0 {
		_ = l.createOwned(ctx, vm, newClaim(metav1.ObjectMeta{GenerateName: "persistent-state-for-" + vm.Name + "-", Labels: state}))
	}
	_ = l.createOwned(ctx, vm, &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Name: vm.Name}, Spec: vm.Spec.Template.Spec})
}

func newClaim(meta metav1.ObjectMeta) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

// cdi fills each DataVolume. A URL with "typo" in it is a 404, which never
// reaches Failed.
func (l *lab) cdi(ctx context.Context) {
	for _, volume := range list[cdiv1.DataVolumeList](l.target).Items {
		if volume.DeletionTimestamp != nil || volume.Status.Phase == cdiv1.Succeeded {
			continue
		}
		if claim := get[corev1.PersistentVolumeClaim](l.target, volume.Name); claim == nil {
			_ = l.createOwned(ctx, &volume, newClaim(metav1.ObjectMeta{Name: volume.Name, Labels: volume.Labels, Annotations: volume.Annotations}))
		} else {
			assert.True(l.t, metav1.IsControlledBy(claim, &volume), "DataVolume %s would adopt an older PVC", volume.Name)
			_ = editStatus(l.target, &volume, l.fill)
		}
	}
}

func (l *lab) fill(volume *cdiv1.DataVolume) {
	status, source := &volume.Status, volume.Spec.Source
	switch {
	case source.HTTP != nil && strings.Contains(source.HTTP.URL, "typo"):
		status.Phase = cdiv1.ImportInProgress
		if len(status.Conditions) == 0 {
			status.Conditions = []cdiv1.DataVolumeCondition{{
				Type: cdiv1.DataVolumeRunning, Status: corev1.ConditionFalse, Reason: "Error", Message: "expected status code 200, got 404",
				LastTransitionTime: metav1.Now(), LastHeartbeatTime: metav1.Now(),
			}}
		}
	case source.PVC == nil:
		status.Phase = cdiv1.Succeeded
	default:
		if from := get[cdiv1.DataVolume](l.target, source.PVC.Name); from != nil && from.Status.Phase == cdiv1.Succeeded {
			status.Phase = cdiv1.Succeeded
		}
	}
}
