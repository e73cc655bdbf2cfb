// Package target builds a pool's objects for the cluster that runs the VMs. It
// takes a resolved spec.Pool, and knows nothing of files or formats.
package target

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// Builder makes the objects of one pool. Its methods are safe for concurrent
// use, and the objects share memory, so they must not be changed in place.
type Builder struct {
	pool *spec.Pool
	// edit applies the user's patches. It is called from here because some
	// names are hashes of what comes out.
	edit func(spec.Object) spec.Object

	// Shared are the objects that belong to the pool as a whole.
	Shared []spec.Object
	// images names the DataVolume that each imported disk clones.
	images map[string]string
}

// New prepares what a pool's replicas share.
func New(pool *spec.Pool, edit func(spec.Object) spec.Object) *Builder {
	b := &Builder{pool: pool, edit: edit, images: map[string]string{}}
	b.addImages()
	b.addCloneGrants()
	return b
}

// Replica returns a replica's objects, and the names of the Secrets among them.
func (b *Builder) Replica(replica spec.Replica) (objects []spec.Object, secrets []string) {
	guest := b.guest(replica)
	for _, secret := range guest.secrets {
		objects, secrets = append(objects, b.edit(secret)), append(secrets, secret.Name)
	}
	objects = append(objects, b.finish(b.edit(b.virtualMachine(replica, guest)).(*kubevirtv1.VirtualMachine)))
	for _, service := range b.services(replica) {
		objects = append(objects, b.edit(service))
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
		meta.Annotations[contract.AnnotationSyncOptions] = contract.KeepSyncOptions
		meta.Annotations[contract.AnnotationCompareOptions] = contract.KeepCompareOptions
	}
	return meta
}
