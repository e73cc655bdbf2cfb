package control

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func (p *pass) deleteDisk(ctx context.Context, name string) error {
	var disk client.Object = p.seen.Claims[name]
	if volume := p.seen.Volumes[name]; volume != nil {
		disk = volume
	}
	// In the foreground, CDI's pod for an unfinished upload and its scratch PVC would wait for each other for ever.
	policy := metav1.DeletePropagationBackground
	if p.plan.VM == lifecycle.VMLeased {
		// KubeVirt may make the disk again at once, and that one would adopt the PVC.
		policy = metav1.DeletePropagationForeground
	}
	// A disk that has changed since it was read may no longer be empty.
	err := kube.DeleteUnchanged(ctx, p.seen.Target.Cluster, disk, policy)
	if err == nil && p.seen.Exporter != nil {
		p.event(ctx, corev1.EventTypeNormal, "DiskDeleted", "Deleted disk "+disk.GetNamespace()+"/"+name)
	}
	return err
}

// createDisk does what KubeVirt would at power-on.
func (p *pass) createDisk(ctx context.Context, step lifecycle.Step) error {
	vm, template := p.seen.VM, p.seen.Template(step.Name).DeepCopy()
	disk := &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: vm.Namespace, Name: template.Name, Labels: template.Labels, Annotations: template.Annotations,
		},
		Spec: template.Spec,
	}
	disk.OwnerReferences = ownedBy(vm)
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
	err := p.seen.Target.Cluster.Client().Create(ctx, disk)
	if apierrors.IsNotFound(err) {
		return apierrors.NewBadRequest("the target serves no DataVolumes, so CDI must be installed")
	}
	return err
}

func ownedBy(vm *kubevirtv1.VirtualMachine) []metav1.OwnerReference {
	owner := metav1.NewControllerRef(vm, kubevirtv1.VirtualMachineGroupVersionKind)
	// Blocking would need the right to update the VM's finalizers.
	owner.BlockOwnerDeletion = nil
	return []metav1.OwnerReference{*owner}
}

// cloneInstead makes a disk from the last good image, in that image's storage,
// since the merge that brought a bad URL may have changed the size too.
func (p *pass) cloneInstead(ctx context.Context, disk *cdiv1.DataVolume, name string) error {
	image := &cdiv1.DataVolume{}
	err := p.seen.Target.Cluster.Client().Get(ctx, client.ObjectKey{Namespace: disk.Namespace, Name: name}, image)
	if err != nil {
		return err
	}
	disk.Spec.Source.PVC.Name, disk.Spec.Storage, disk.Spec.PVC = name, image.Spec.Storage, image.Spec.PVC
	contract.Annotate(disk, contract.AnnotationDiskRevision, "from-"+name)
	return nil
}
