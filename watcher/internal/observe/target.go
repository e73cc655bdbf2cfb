package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/migrate"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// readTarget reads the VM and all that goes with it, if the VM is the replica's.
func (r *Replica) readTarget(ctx context.Context, namespace string) {
	r.obstruct(r.Target.Problem)
	if r.Target.Cluster == nil {
		r.Facts.TargetUnreachable = true
		return
	}
	name, where := r.Facts.Name, r.Spec.Target
	read := kube.Read(ctx, r.Target.Cluster, false)
	lock := kube.Locks.Get(r.asAsked(read, lifecycle.Live), contract.LockName(where.VirtualMachine))
	vm := kube.VMs.Get(read, where.VirtualMachine)
	instance := kube.Instances.Get(read, where.VirtualMachine)
	volumes := kube.Volumes.Of(r.asAsked(read, lifecycle.AllLive), where.VirtualMachine)
	claims := kube.Claims.Of(read, where.VirtualMachine)
	services := kube.Services.Of(read, name)
	secrets, secretsErr := r.readVMSecrets(ctx)
	if read.Err() != nil || r.noteSyncing(secretsErr) {
		r.unreachable(cmp.Or(read.Err(), secretsErr))
		return
	}

	if owner := contract.Ref(namespace, name); vm != nil && vm.Annotations[contract.AnnotationOwner] != owner {
		r.obstruct(lifecycle.Fault(contract.ReasonNameTaken,
			"VirtualMachine %s/%s does not name %s as its owner, so it is left alone; give the set another name or target namespace",
			where.Namespace, vm.Name, owner))
		return
	}
	if vm == nil || vm.DeletionTimestamp != nil {
		r.awaitSync("VirtualMachine", where.VirtualMachine)
	} else {
		r.Machine, r.Lock = kube.Machine{VM: vm, Instance: instance}, lock
		r.Facts.VM = describeVM(r.Machine, lock)
		r.readDisks(read, volumes, claims)
		r.awaitClosing(read.Cached())
		if read.Err() != nil {
			r.VM, r.Facts.VM = nil, nil
			r.unreachable(read.Err())
			return
		}
		r.Facts.VM.Problem = r.whyNotStartable(read)
		r.named(vm)
	}
	r.takeNamed(contract.Ref(namespace, r.Spec.Set), services, secrets, secretsErr)
}

func (r *Replica) unreachable(err error) {
	r.noteSyncing(err)
	r.Facts.TargetUnreachable = true
	r.obstruct(targets.Of(r.Spec).Unreadable(err))
}

func (r *Replica) awaitSync(kind, name string) {
	r.obstruct(lifecycle.Await(contract.ReasonNotSynced,
		"waiting for %s %s/%s; sync the target Application or, if the replica has left Git, the management one",
		kind, r.Spec.Target.Namespace, name))
}

// awaitClosing keeps a guest from being booted or handed out before its NetworkPolicy is there to stay.
func (r *Replica) awaitClosing(read *kube.Reader) {
	if r.VM.Labels[contract.LabelClosed] == "" {
		return
	}
	name := contract.NetworkPolicyName(r.Spec.Set)
	switch policy := kube.NetworkPolicies.Get(read, name); {
	case read.Err() != nil:
		r.noteSyncing(read.Err())
		r.obstruct(targets.Of(r.Spec).Unreadable(read.Err()))
	case policy == nil:
		r.awaitSync("NetworkPolicy", name)
	case !contract.IsHeld(policy.Annotations):
		r.obstruct(
			lifecycle.Await(contract.ReasonConfigPending, "waiting for the watcher to hold NetworkPolicy %s", name))
	}
}

func (r *Replica) named(object client.Object) {
	r.Holds.Target = append(r.Holds.Target, hold.Object{Object: object, Cluster: r.Target.Cluster})
}

// takeNamed keeps the Services and Secrets that the spec names.
func (r *Replica) takeNamed(pool string, services []*corev1.Service, secrets []*corev1.Secret, secretsErr error) {
	for _, service := range services {
		if service.Annotations[contract.AnnotationPool] == pool &&
			slices.ContainsFunc(r.Spec.Ports, func(p contract.Port) bool { return p.Service == service.Name }) {
			r.Services = append(r.Services, service)
			r.named(service)
		}
	}
	for _, name := range r.Spec.Target.Secrets {
		i := slices.IndexFunc(secrets, func(s *corev1.Secret) bool {
			return s.Name == name && s.Annotations[contract.AnnotationPool] == pool
		})
		switch {
		case secretsErr != nil && name == r.Spec.Target.KeySecret:
			r.obstruct(targets.Of(r.Spec).Unreadable(secretsErr))
		case secretsErr != nil:
			r.Warnings = append(r.Warnings, fmt.Sprintf(
				"Secret %s is not protected from pruning, because the target cannot be read: %v; check the watcher's role there",
				name, secretsErr))
		case i < 0:
			r.awaitSync("Secret", name)
		default:
			if r.named(secrets[i]); name == r.Spec.Target.KeySecret {
				r.takeKey(secrets[i])
			}
		}
	}
}

func (r *Replica) takeKey(secret *corev1.Secret) {
	r.KeySecret = secret
	if key := secret.Data[contract.PublicKey]; r.VM != nil && key != nil {
		r.Facts.VM.Key = contract.Hash(key)
	}
}

// readVMSecrets has an error of its own, since the watcher need not be allowed to.
func (r *Replica) readVMSecrets(ctx context.Context) ([]*corev1.Secret, error) {
	if len(r.Spec.Target.Secrets) == 0 {
		return nil, nil
	}
	read := kube.Read(ctx, r.Target.Cluster, r.freshness == lifecycle.AllLive)
	secrets := kube.Secrets.Of(read, r.Facts.Name)
	return secrets, read.Err()
}

func describeVM(machine kube.Machine, lock *policyv1.PodDisruptionBudget) *lifecycle.VM {
	vm := machine.VM
	described := &lifecycle.VM{
		UID: vm.UID, Generation: vm.Generation, Earlier: migrate.Needed(vm),
		On: machine.On(), Finished: machine.Finished(), ShuttingDown: machine.ShuttingDown(),
		Boot:           describeBoot(machine),
		WritesToOthers: kube.WritesToOthers(vm),
		Selected:       vm.Annotations[contract.AnnotationOwnImage] == contract.OwnImageSelected,
		// A policy that cannot be read neither reuses a disk nor loses one.
		Reuse:  vm.Annotations[contract.AnnotationRecycleStrategy] == string(contract.InPlaceReuse),
		Retain: vm.Annotations[contract.AnnotationReclaimPolicy] != string(contract.Delete),
	}
	if machine.Instance != nil {
		described.Instance = machine.Instance.UID
	}
	// A copied or restored VM does not pass for the original.
	if lock != nil && metav1.IsControlledBy(lock, vm) {
		described.Lock, described.HasLock = contract.LockOf(lock)
	}
	return described
}
