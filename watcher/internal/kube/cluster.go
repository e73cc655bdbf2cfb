// Package kube is one namespace of one cluster: its caches, their health, and
// reads from them or past them. It knows which objects belong to a replica, and
// nothing of what to do about them.
package kube

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
)

// Cluster caches each kind from the first time that it is read, so nobody needs
// permission for a kind that no pool uses.
type Cluster interface {
	Namespace() string
	// Client writes, and reads past the caches.
	Client() client.Client
	// Cache returns the cache of a kind, or why it cannot be believed. It is nil,
	// with no error, for an optional kind that is not served.
	Cache(*Kind) (Store, error)
	// AskKubeVirt puts JSON to a VM's subresource, which is in an API group of its own.
	AskKubeVirt(ctx context.Context, vm, subresource string, options []byte) error
	// Console returns the end of what an instance's guest has written to its serial port, or ErrNoPod.
	Console(ctx context.Context, instance client.Object) (string, error)
	Close()
}

// Store is the cache of one kind, as an informer keeps it. Its one index is KeyIndex.
type Store interface {
	GetByKey(namespaceAndName string) (object any, exists bool, err error)
	ByIndex(index, key string) ([]any, error)
	List() []any
}

// Listener hears of changes. It must not block.
type Listener struct {
	// Object is called with each version of an object that came, changed or
	// went, and with the keys that it is found by.
	Object func(object client.Object, keys []string)
	// Health is called when a cache has synced, failed or recovered.
	Health func()
}

// Dialer returns a cluster that is watched until ctx ends or it is closed. It sends no request.
type Dialer func(ctx context.Context, config *rest.Config, namespace string, listener Listener) (Cluster, error)

// ErrSyncing says that a cache has not had its first answer yet.
var ErrSyncing = errors.New("still reading the cluster")

// RefusedError is an answer that will not change without a person.
type RefusedError struct {
	Status   int32
	Resource string
}

func (e RefusedError) Error() string {
	switch e.Status {
	case http.StatusUnauthorized:
		return "it does not accept the credentials, which may have expired"
	case http.StatusForbidden:
		return "it forbids listing and watching " + e.Resource
	default:
		return "it does not serve " + e.Resource
	}
}

// IsRefused says whether a read will fail in the same way until a person acts.
func IsRefused(err error) bool {
	return errors.As(err, &RefusedError{}) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
}

// steady strips an error of the local port and the URL, which differ from one try
// to the next and would make each a new cause to write down.
func steady(err error) error {
	if network := (*net.OpError)(nil); errors.As(err, &network) {
		return network.Err
	}
	if request := (*url.Error)(nil); errors.As(err, &request) {
		return request.Err
	}
	return err
}

// Patch applies an edit to an object, provided that it has not changed since it
// was read. It sends only the difference, so it is safe on a trimmed object.
func Patch[T client.Object](ctx context.Context, cluster Cluster, object T, edit func(T)) error {
	edited, patch := withEdit(object, edit)
	return cluster.Client().Patch(ctx, edited, patch, client.FieldOwner(contract.FieldManager))
}

// PatchStatus is Patch for an object's status.
func PatchStatus[T client.Object](ctx context.Context, cluster Cluster, object T, edit func(T)) error {
	edited, patch := withEdit(object, edit)
	return cluster.Client().Status().Patch(ctx, edited, patch)
}

func withEdit[T client.Object](object T, edit func(T)) (T, client.Patch) {
	edited := object.DeepCopyObject().(T)
	edit(edited)
	return edited, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})
}

// Delete deletes exactly the object that was read, not a successor of its name.
func Delete(ctx context.Context, cluster Cluster, object client.Object, options ...client.DeleteOption) error {
	return cluster.Client().Delete(ctx, object, append(options, client.Preconditions{UID: new(object.GetUID())})...)
}

// DeleteUnchanged deletes an object, provided that it has not changed since it was read.
func DeleteUnchanged(ctx context.Context, cluster Cluster, object client.Object, how metav1.DeletionPropagation) error {
	return cluster.Client().Delete(ctx, object, client.PropagationPolicy(how),
		client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
}
