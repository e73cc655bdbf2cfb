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

	"github.com/jumpset/jumpset/test/cluster"
)

const firstAddress = "192.0.2.1"

func (l *lab) loadBalancer(context.Context) {
	for _, service := range cluster.List[corev1.ServiceList](l.target).Items {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
			_ = l.setIngress(&service, firstAddress)
		}
	}
}

func (l *lab) setIngress(service *corev1.Service, ip string) error {
	return cluster.EditStatus(l.target, service, func(s *corev1.Service) {
		s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip}}
	})
}

// createOwned creates an object in the target, as a controller does.
func (l *lab) createOwned(ctx context.Context, owner, object client.Object) error {
	object.SetNamespace(l.target.Namespace)
	_ = controllerutil.SetControllerReference(owner, object, l.target.Scheme())
	return l.target.Create(ctx, object)
}

func (l *lab) kubeVirt(ctx context.Context) {
	for _, vm := range cluster.List[kubevirtv1.VirtualMachineList](l.target).Items {
		if vm.DeletionTimestamp != nil {
			continue
		}
		instance := cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, vm.Name)
		on := l.takeRequests(ctx, &vm, instance)
		ready := l.claimDisks(ctx, &vm, on, instance != nil)
		switch {
		case on && ready && instance == nil:
			l.startInstance(ctx, &vm)
		case !on && instance != nil && shutsDown(instance):
			_ = l.target.Delete(ctx, instance)
		// A guest with such a name never gets ready.
		case instance != nil && !instance.IsFinal() && !strings.HasPrefix(instance.Spec.Hostname, "typo"):
			_ = cluster.Edit(l.target, instance, func(instance *kubevirtv1.VirtualMachineInstance) {
				instance.Status.Conditions = []kubevirtv1.VirtualMachineInstanceCondition{
					{Type: "Ready", Status: corev1.ConditionTrue},
				}
			})
		}
		_ = cluster.EditStatus(l.target, &vm, func(vm *kubevirtv1.VirtualMachine) {
			vm.Status.PrintableStatus, vm.Status.Ready = kubevirtv1.VirtualMachineStatusStopped, instance != nil
			if instance != nil {
				vm.Status.PrintableStatus = kubevirtv1.VirtualMachineStatusRunning
			}
			if vm.Status.Conditions = nil; vm.Spec.Instancetype != nil && vm.Spec.Instancetype.Name == "typo" {
				vm.Status.Conditions = []kubevirtv1.VirtualMachineCondition{{
					Type: kubevirtv1.VirtualMachineFailure, Status: corev1.ConditionTrue,
					Reason: "FailedFindInstancetype", Message: `"typo" not found`,
				}}
			}
		})
	}
}

// claimDisks adopts any DataVolume with a template's name, and makes the missing
// ones only at power-on, as the VM's annotation asks.
func (l *lab) claimDisks(ctx context.Context, vm *kubevirtv1.VirtualMachine, on, running bool) (ready bool) {
	ready = true
	for _, template := range vm.Spec.DataVolumeTemplates {
		disk := cluster.Get[cdiv1.DataVolume](l.target, template.Name)
		ready = ready && disk != nil && disk.Status.Phase == cdiv1.Succeeded
		assert.False(l.t, running && (disk == nil || disk.DeletionTimestamp != nil),
			"%s was deleted under a running VM", template.Name)
		if disk == nil && on {
			_ = l.createOwned(ctx, vm, &cdiv1.DataVolume{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
		} else if disk != nil && metav1.GetControllerOf(disk) == nil {
			_ = cluster.Edit(l.target, disk, func(disk *cdiv1.DataVolume) {
				_ = controllerutil.SetControllerReference(vm, disk, l.target.Scheme())
			})
		}
	}
	return ready
}

func (l *lab) startInstance(ctx context.Context, vm *kubevirtv1.VirtualMachine) {
	state := map[string]string{"persistent-state-for": vm.Name}
	if tpm := vm.Spec.Template.Spec.Domain.Devices.TPM; tpm != nil &&
		len(cluster.List[corev1.PersistentVolumeClaimList](l.target, client.MatchingLabels(state)).Items) == 0 {
		_ = l.createOwned(ctx, vm,
			newClaim(metav1.ObjectMeta{GenerateName: "persistent-state-for-" + vm.Name + "-", Labels: state}))
	}
	_ = l.createOwned(ctx, vm, &kubevirtv1.VirtualMachineInstance{
		ObjectMeta: metav1.ObjectMeta{Name: vm.Name, Annotations: vm.Spec.Template.ObjectMeta.Annotations},
		Spec:       vm.Spec.Template.Spec,
	})
}

func newClaim(meta metav1.ObjectMeta) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
		},
	}}
}

// cdi fills each DataVolume. A URL with "typo" in it is a 404, which never
// reaches Failed. No storage class exists, so a disk that names one gets no volume.
func (l *lab) cdi(ctx context.Context) {
	for _, volume := range cluster.List[cdiv1.DataVolumeList](l.target).Items {
		if volume.DeletionTimestamp != nil || volume.Status.Phase == cdiv1.Succeeded {
			continue
		}
		if claim := cluster.Get[corev1.PersistentVolumeClaim](l.target, volume.Name); claim == nil {
			claim = newClaim(metav1.ObjectMeta{
				Name: volume.Name, Labels: volume.Labels, Annotations: volume.Annotations,
			})
			if volume.Spec.Storage != nil {
				claim.Spec.StorageClassName = volume.Spec.Storage.StorageClassName
			}
			_ = l.createOwned(ctx, &volume, claim)
		} else {
			assert.True(l.t, metav1.IsControlledBy(claim, &volume),
				"DataVolume %s would adopt an older PVC", volume.Name)
			_ = cluster.EditStatus(l.target, &volume, func(volume *cdiv1.DataVolume) { l.fill(ctx, volume, claim) })
		}
	}
}

func (l *lab) fill(ctx context.Context, volume *cdiv1.DataVolume, claim *corev1.PersistentVolumeClaim) {
	status, source := &volume.Status, volume.Spec.Source
	switch {
	case claim.Spec.StorageClassName != nil, l.world.provisioning && source.PVC == nil:
		notRunning(status, cdiv1.ImportScheduled, "Unschedulable", "Importer pod cannot be scheduled")
	case source.HTTP != nil && strings.Contains(source.HTTP.URL, "typo"):
		notRunning(status, cdiv1.ImportInProgress, "Error", "expected status code 200, got 404")
	case source.PVC == nil:
		status.Phase, status.Conditions = cdiv1.Succeeded, nil
	default:
		switch from := cluster.Get[cdiv1.DataVolume](l.target, source.PVC.Name); {
		case from == nil || from.Status.Phase != cdiv1.Succeeded:
		case from.Spec.Storage.Resources.Requests.Storage().Cmp(*volume.Spec.Storage.Resources.Requests.Storage()) > 0:
			status.Phase = cdiv1.CloneScheduled
			_ = l.target.Create(ctx, &corev1.Event{
				ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: string(claim.UID)},
				InvolvedObject: corev1.ObjectReference{
					Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
				},
				Type: corev1.EventTypeWarning, Reason: "ErrIncompatiblePVC",
				Message: "target resources requests storage size is smaller than the source",
			})
		default:
			status.Phase = cdiv1.Succeeded
		}
	}
}

func notRunning(status *cdiv1.DataVolumeStatus, phase cdiv1.DataVolumePhase, reason, message string) {
	if status.Phase = phase; len(status.Conditions) == 0 {
		status.Conditions = []cdiv1.DataVolumeCondition{{
			Type: cdiv1.DataVolumeRunning, Status: corev1.ConditionFalse, Reason: reason, Message: message,
			LastTransitionTime: metav1.Now(), LastHeartbeatTime: metav1.Now(),
		}}
	}
}
