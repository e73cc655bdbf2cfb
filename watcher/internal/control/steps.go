package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

func (p *pass) step(ctx context.Context) error {
	step := p.plan.Step
	if step.Action == "" || step.Action == lifecycle.WriteNotes && p.seen.Exporter == nil || step.Action == lifecycle.ScaleUp && p.seen.Deployment == nil {
		return nil
	}
	if err := p.apply(ctx, step); err != nil {
		return explain(err, strings.TrimSpace(fmt.Sprint("do ", step.Action, " ", step.Name)))
	}
	p.count(ctx, string(step.Action), step.Name)
	return nil
}

func (p *pass) apply(ctx context.Context, step lifecycle.Step) error {
	seen := p.seen
	switch step.Action {
	case lifecycle.WriteRecord:
		return patch(ctx, seen.Target.Cluster, seen.VM, func(vm *kubevirtv1.VirtualMachine) { stored.SetRecord(vm, step.Record) })
	case lifecycle.WriteNotes:
		return patch(ctx, p.Management, seen.Exporter, func(e *jumpstarter.Exporter) { stored.SetNotes(e, step.Notes) })
	case lifecycle.ScaleUp:
		return p.scaleTo(ctx, 1)
	case lifecycle.ScaleDown:
		return p.scaleTo(ctx, 0)
	case lifecycle.AdmitPod:
		return patch(ctx, p.Management, p.pod(step.Name), func(pod *corev1.Pod) {
			pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, observe.IsGate)
			stored.Set(pod, stored.ConfigRevision, seen.Revision())
		})
	case lifecycle.EvictPod:
		return remove(ctx, p.Management, p.pod(step.Name))
	case lifecycle.KillPod:
		return remove(ctx, p.Management, p.pod(step.Name), client.GracePeriodSeconds(lifecycle.ShortGrace.Seconds()))
	case lifecycle.HaltVM:
		return patch(ctx, seen.Target.Cluster, seen.VM, func(vm *kubevirtv1.VirtualMachine) { vm.Spec.RunStrategy = new(kubevirtv1.RunStrategyHalted) })
	case lifecycle.CreateDisk:
		return p.createDisk(ctx, step)
	case lifecycle.DeleteDisk:
		return p.deleteDisk(ctx, step.Name)
	}
	return fmt.Errorf("unknown action %s", step.Action)
}

func (p *pass) scaleTo(ctx context.Context, replicas int32) error {
	return patch(ctx, p.Management, p.seen.Deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas })
}

func (p *pass) pod(name string) *corev1.Pod {
	return p.seen.Pods[slices.IndexFunc(p.seen.Pods, func(pod *corev1.Pod) bool { return pod.Name == name })]
}

// remove deletes exactly the object that was read, not a successor of its name.
func remove(ctx context.Context, cluster *kube.Cluster, object client.Object, options ...client.DeleteOption) error {
	return cluster.Client.Delete(ctx, object, append(options, client.Preconditions{UID: new(object.GetUID())})...)
}

func (p *pass) deleteDisk(ctx context.Context, name string) error {
	var disk client.Object = p.seen.Claims[name]
	if volume := p.seen.Volumes[name]; volume != nil {
		disk = volume
	}
	// In the foreground, a DataVolume outlives its PVC, so no new one can adopt that.
	err := remove(ctx, p.seen.Target.Cluster, disk, client.PropagationPolicy(metav1.DeletePropagationForeground))
	if err == nil && p.seen.Exporter != nil {
		p.event(ctx, corev1.EventTypeNormal, "DiskDeleted", "Deleted disk "+disk.GetNamespace()+"/"+name)
	}
	return err
}

// createDisk does what KubeVirt would at power-on.
func (p *pass) createDisk(ctx context.Context, step lifecycle.Step) error {
	vm, template := p.seen.VM, p.seen.Template(step.Name).DeepCopy()
	disk := &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{Namespace: vm.Namespace, Name: template.Name, Labels: template.Labels, Annotations: template.Annotations},
		Spec:       template.Spec,
	}
	owner := metav1.NewControllerRef(vm, kubevirtv1.VirtualMachineGroupVersionKind)
	// Blocking would need the right to update the VM's finalizers.
	owner.BlockOwnerDeletion = nil
	disk.OwnerReferences = []metav1.OwnerReference{*owner}
	metav1.SetMetaDataLabel(&disk.ObjectMeta, kubevirtv1.CreatedByLabel, string(vm.UID))
	metav1.SetMetaDataAnnotation(&disk.ObjectMeta, "cdi.kubevirt.io/allowClaimAdoption", "true")
	disk.Spec.PriorityClassName = cmp.Or(disk.Spec.PriorityClassName, vm.Spec.Template.Spec.PriorityClassName)
	if source := disk.Spec.Source; source != nil && source.PVC != nil {
		source.PVC.Namespace = cmp.Or(source.PVC.Namespace, vm.Namespace)
	}
	if step.Image != "" {
		if err := p.cloneInstead(ctx, disk, step.Image); err != nil {
			return err
		}
	}
	err := p.seen.Target.Cluster.Client.Create(ctx, disk)
	if apierrors.IsNotFound(err) {
		return apierrors.NewBadRequest("the target serves no DataVolumes, so CDI must be installed")
	}
	return err
}

// cloneInstead makes a disk from the last good image, in that image's storage,
// since the merge that brought a bad URL may have changed the size too.
func (p *pass) cloneInstead(ctx context.Context, disk *cdiv1.DataVolume, name string) error {
	image := &cdiv1.DataVolume{}
	if err := p.seen.Target.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: disk.Namespace, Name: name}, image); err != nil {
		return err
	}
	disk.Spec.Source.PVC.Name, disk.Spec.Storage, disk.Spec.PVC = name, image.Spec.Storage, image.Spec.PVC
	stored.Set(disk, contract.AnnotationDiskRevision, "from-"+name)
	return nil
}
