// Package target builds a pool's objects for the cluster that runs the VMs. It
// takes a resolved spec.Pool, and knows nothing of files or formats.
package target

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// Edit applies the user's patches to an object of a replica, or of the whole
// pool if that is nil.
type Edit func(spec.Built, *spec.Replica) spec.Built

// Builder makes the objects of one pool. Its methods are safe for concurrent
// use, and the objects share memory, so they must not be changed in place.
type Builder struct {
	pool *spec.Pool
	// edit is called from here because some names are hashes of what comes out.
	edit     Edit
	contents Contents

	// Images are the DataVolumes that the pool's replicas clone, and what bakes one.
	Images []spec.Built
	// imageOf names the one for each imported disk.
	imageOf map[string]string
}

// New prepares what a pool's replicas share.
func New(pool *spec.Pool, edit Edit, contents Contents) *Builder {
	b := &Builder{pool: pool, edit: edit, contents: contents, imageOf: map[string]string{}}
	b.addImages()
	b.addBake()
	return b
}

// Replica returns a replica's objects, and the names of the Secrets among them.
func (b *Builder) Replica(replica spec.Replica) (objects []spec.Built, secrets []string) {
	guest := b.guest(replica)
	for _, secret := range guest.secrets {
		objects, secrets = append(objects, b.edit(spec.Built{Object: secret}, &replica)), append(secrets, secret.Name)
	}
	vm := b.edit(spec.Built{Object: b.virtualMachine(replica, guest), Newer: b.newerFeatures()}, &replica)
	finish(vm.Object.(*kubevirtv1.VirtualMachine))
	b.stamp(vm, objects)
	b.markClosed(vm.Object.(*kubevirtv1.VirtualMachine))
	logConsole(vm.Object.(*kubevirtv1.VirtualMachine))
	objects = append(objects, vm)
	for _, service := range b.services(replica) {
		objects = append(objects, b.edit(spec.Built{Object: service}, &replica))
	}
	return objects, secrets
}

func (b *Builder) meta(name, replica string) metav1.ObjectMeta {
	meta := b.pool.Meta(b.pool.Params.Namespace, name, replica)
	meta.Labels[contract.LabelProvisioner] = contract.Provisioner
	return meta
}

// keptMeta is meta for an object that Retain keeps after it has left Git.
func (b *Builder) keptMeta(name, replica string) metav1.ObjectMeta {
	meta := b.meta(name, replica)
	if b.pool.Class.ReclaimPolicy == contract.Retain {
		maps.Copy(meta.Annotations, contract.Kept)
	}
	return meta
}
