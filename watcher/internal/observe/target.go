package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

const absentFromTarget = "waiting for %s %s/%s; sync the target Application or, if the replica has left Git, the management one"

// readTarget reads the VM and all that goes with it, if the VM is the replica's.
func (r *Replica) readTarget(ctx context.Context, live bool, namespace string) {
	r.obstruct(r.Target.Problem)
	if r.Target.Cluster == nil {
		r.Facts.Blind = true
		return
	}
	name, where := r.Facts.Name, r.Spec.Target
	target, cached := r.Target.Cluster.Read(ctx, live), r.Target.Cluster.Read(ctx, false)
	instance := kube.Instances.Get(target, where.VirtualMachine)
	volumes, claims := kube.Volumes.Of(target, where.VirtualMachine), kube.Claims.Of(target, where.VirtualMachine)
	services := kube.Services.Of(target, name)
	vm := kube.VMs.Get(target, where.VirtualMachine)
	secrets, secretsErr := r.readSecrets(ctx, live)
	if err := target.Err(); err != nil || errors.Is(secretsErr, kube.ErrSyncing) {
		r.blind(cmp.Or(err, secretsErr))
		return
	}

	owner := contract.Ref(namespace, name)
	if vm != nil && vm.Annotations[contract.AnnotationOwner] != owner {
		r.obstruct(fault("VirtualMachine %s/%s does not name %s as its owner, so it is left alone; give the set another name or target namespace",
			where.Namespace, vm.Name, owner))
		return
	}
	pool := contract.Ref(namespace, r.Spec.Set)
	r.Services = slices.DeleteFunc(services, func(s *corev1.Service) bool { return s.Annotations[contract.AnnotationPool] != pool })
	r.Secrets = slices.DeleteFunc(secrets, func(s *corev1.Secret) bool { return s.Annotations[contract.AnnotationPool] != pool })
	if vm == nil || vm.DeletionTimestamp != nil {
		r.obstruct(await(absentFromTarget, "VirtualMachine", where.Namespace, where.VirtualMachine))
		return
	}
	r.VM, r.Facts.VM = vm, describeVM(vm, instance != nil)
	r.readDisks(target, cached, volumes, claims)
	if err := target.Err(); err != nil {
		r.VM, r.Facts.VM = nil, nil
		r.blind(err)
		return
	}
	r.Facts.VM.Problem = r.whyNotStartable(ctx)
	r.checkSecrets(secretsErr)
}

// readSecrets reads the VM's own Secrets, if any VM of the target has had some.
func (r *Replica) readSecrets(ctx context.Context, live bool) ([]*corev1.Secret, error) {
	if len(r.Spec.Target.Secrets) == 0 && !kube.Secrets.Watched(r.Target.Cluster) {
		return nil, nil
	}
	reader := r.Target.Cluster.Read(ctx, live)
	if secrets := kube.Secrets.Of(reader, r.Facts.Name); reader.Err() == nil {
		return secrets, nil
	}
	return nil, reader.Err()
}

func (r *Replica) checkSecrets(err error) {
	for _, name := range r.Spec.Target.Secrets {
		if err != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf(
				"Secret %s is not protected from pruning during a lease, because the target cannot be read: %v; check the watcher's role there", name, err))
			return
		}
		if !slices.ContainsFunc(r.Secrets, func(s *corev1.Secret) bool { return s.Name == name }) {
			r.obstruct(await(absentFromTarget, "Secret", r.Spec.Target.Namespace, name))
		}
	}
}

func describeVM(vm *kubevirtv1.VirtualMachine, instance bool) *lifecycle.VM {
	strategy, err := vm.RunStrategy()
	return &lifecycle.VM{
		UID: vm.UID, Generation: vm.Generation, Record: stored.RecordOf(vm),
		// A policy that cannot be read neither reuses a disk nor loses one.
		Reuse:    vm.Annotations[contract.AnnotationRecycleStrategy] == string(contract.InPlaceReuse),
		Retain:   vm.Annotations[contract.AnnotationReclaimPolicy] != string(contract.Delete),
		On:       err != nil || strategy != kubevirtv1.RunStrategyHalted,
		Instance: instance,
	}
}
