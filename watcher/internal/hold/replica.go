// Package hold keeps Argo CD from pruning live objects for a while: which objects carry a
// replica's or an image's holds, and where to find them again. When a replica is held is
// for package lifecycle to say.
package hold

import (
	"context"
	"fmt"
	"slices"

	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/migrate"
)

// Object is an object in a cluster.
type Object struct {
	client.Object
	Cluster kube.Cluster
}

func (o Object) held() bool { return contract.IsHeld(o.GetAnnotations()) }

// settled says that it needs no write to have a hold, or to have none.
func settled(object client.Object, held bool) bool {
	if held {
		return contract.IsWhollyHeld(object.GetAnnotations())
	}
	return !contract.IsHeld(object.GetAnnotations())
}

func setAll(ctx context.Context, objects []Object, held bool) error {
	for _, o := range objects {
		if settled(o, held) {
			continue
		}
		err := kube.Patch(ctx, o.Cluster, o.Object, func(o client.Object) {
			o.SetAnnotations(contract.WithHold(o.GetAnnotations(), held))
		})
		if err != nil {
			return fmt.Errorf("on %s: %w", o.GetName(), err)
		}
	}
	return nil
}

// Replica is the objects that carry one replica's holds.
type Replica struct {
	// Management starts with the ConfigMap, which leads to the rest.
	Management []Object
	// Target is what that names, and Leftovers are held without being named.
	Target, Leftovers []Object
}

// Facts says how far they are held.
func (r Replica) Facts() lifecycle.Holds {
	lacks := func(o Object) bool { return !settled(o, true) }
	management := slices.ContainsFunc(r.Management, Object.held)
	return lifecycle.Holds{
		Management: management, Some: management || slices.ContainsFunc(r.Target, Object.held),
		Lacking:   slices.ContainsFunc(r.Management, lacks) || slices.ContainsFunc(r.Target, lacks),
		Leftovers: len(r.Leftovers) > 0,
	}
}

// Place holds all that is named.
func (r Replica) Place(ctx context.Context) error {
	return setAll(ctx, slices.Concat(r.Management, r.Target), true)
}

// Release goes in the reverse order.
func (r Replica) Release(ctx context.Context) error {
	objects := slices.Concat(r.Management, r.Target)
	slices.Reverse(objects)
	return setAll(ctx, objects, false)
}

// ReleaseLeftovers halts a VM in place of releasing it, since under Retain it would run for ever.
func (r Replica) ReleaseLeftovers(ctx context.Context) error {
	for _, o := range r.Leftovers {
		vm, ok := o.Object.(*kubevirtv1.VirtualMachine)
		if !ok {
			continue
		}
		read := kube.Read(ctx, o.Cluster, true)
		switch machine := (kube.Machine{VM: vm, Instance: kube.Instances.Get(read, vm.Name)}); {
		case read.Err() != nil:
			return read.Err()
		case machine.On() && !machine.Manual():
			return migrate.VM(ctx, o.Cluster, vm)
		case machine.On() || machine.Finished():
			return machine.Stop(ctx, o.Cluster)
		}
	}
	return setAll(ctx, r.Leftovers, false)
}

// AddLeftovers looks through a target for the replica's held objects that are not
// in Target. It goes by UID, since two Secrets may lead to one cluster.
func (r *Replica) AddLeftovers(ctx context.Context, target kube.Cluster, namespace, replica string) {
	read := kube.Read(ctx, target, false)
	consider := func(object client.Object) {
		same := func(o Object) bool { return o.GetUID() == object.GetUID() }
		if heldFor(object, namespace) && !slices.ContainsFunc(slices.Concat(r.Target, r.Leftovers), same) {
			r.Leftovers = append(r.Leftovers, Object{object, target})
		}
	}
	vm := kube.VMs.Get(read, replica)
	if vm != nil && vm.Annotations[contract.AnnotationOwner] == contract.Ref(namespace, replica) {
		consider(vm)
	}
	for _, service := range kube.Services.Find(read, replica) {
		consider(service)
	}
	for _, secret := range kube.Secrets.Find(read, replica) {
		consider(secret)
	}
}

func heldFor(object client.Object, namespace string) bool {
	return contract.IsHeld(object.GetAnnotations()) && contract.IsOfNamespace(object, namespace)
}

// Any says whether a target has any hold of a management namespace's.
func Any(target *kube.Reader, namespace string) bool {
	// The watcher need not be allowed to read Secrets.
	return anyHeld(kube.VMs.All(target), namespace) || anyHeld(kube.Volumes.All(target), namespace) ||
		anyHeld(kube.Services.All(target), namespace) || anyHeld(kube.NetworkPolicies.All(target), namespace) ||
		anyHeld(kube.Secrets.All(target.Cached()), namespace)
}

func anyHeld[T client.Object](objects []T, namespace string) bool {
	return slices.ContainsFunc(objects, func(object T) bool { return heldFor(object, namespace) })
}
