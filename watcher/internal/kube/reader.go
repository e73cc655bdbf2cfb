package kube

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reader makes a series of reads and keeps their first error, so nothing that
// was read may be believed before Err has been checked. What it returns is
// shared, and must not be changed.
type Reader struct {
	ctx     context.Context
	cluster *Cluster
	live    bool
	err     error
}

// Read returns a reader of the watches or, if live, of the API server.
func (c *Cluster) Read(ctx context.Context, live bool) *Reader {
	return &Reader{ctx: ctx, cluster: c, live: live}
}

// Apart returns a reader whose errors are not this one's.
func (r *Reader) Apart() *Reader { return r.cluster.Read(r.ctx, r.live) }

// Err is the first error, though any other comes before ErrSyncing.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail(err error) {
	if err != nil && (r.err == nil || errors.Is(r.err, ErrSyncing)) {
		r.err = steady(err)
	}
}

func (r *Reader) open(k *kind) *watched {
	w := r.cluster.watch(k)
	r.fail(w.health())
	return w
}

// Kind reads objects of one type.
type Kind[T client.Object] struct{ *kind }

// Watch starts watching the kind, and makes its health the reader's.
func (k *kind) Watch(r *Reader) { r.open(k) }

// Watched says whether the kind has been read before.
func (k *kind) Watched(c *Cluster) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.watches[k] != nil
}

// Get returns the object of a name, or nil.
func (k Kind[T]) Get(r *Reader, name string) (none T) {
	w := r.open(k.kind)
	key := client.ObjectKey{Namespace: r.cluster.Namespace, Name: name}
	if !r.live {
		stored, _, _ := w.informer.GetStore().GetByKey(key.String())
		object, _ := stored.(T)
		return object
	}
	if r.err != nil {
		return none
	}
	object := k.object.DeepCopyObject().(T)
	if err := r.cluster.Client.Get(r.ctx, key, object); err != nil {
		r.fail(client.IgnoreNotFound(err))
		return none
	}
	return object
}

// All returns every object, from the watch.
func (k Kind[T]) All(r *Reader) []T { return sorted[T](r.open(k.kind).informer.GetStore().List()) }

// Find returns the objects that have a key, from the watch.
func (k Kind[T]) Find(r *Reader, key string) []T {
	// It fails only for an index that does not exist.
	found, _ := r.open(k.kind).informer.GetIndexer().ByIndex(keyIndex, key)
	return sorted[T](found)
}

// Of returns the objects that belong to a replica. A live reader lists them by
// label, and reads again any other that the watch knows of.
func (k Kind[T]) Of(r *Reader, replica string) []T {
	cached := k.Find(r, replica)
	if !r.live || r.err != nil {
		return cached
	}
	found := k.list(r, replica)
	for _, object := range cached {
		if slices.ContainsFunc(found, func(o any) bool { return o.(T).GetName() == object.GetName() }) {
			continue
		}
		if k.final != nil && k.final(object) {
			found = append(found, object)
		} else if fresh := k.Get(r, object.GetName()); any(fresh) != any(*new(T)) {
			found = append(found, fresh)
		}
	}
	return slices.DeleteFunc(sorted[T](found), func(object T) bool { return !slices.Contains(k.keys(object), replica) })
}

func (k *kind) list(r *Reader, replica string) (found []any) {
	list := k.newList()
	err := r.cluster.Client.List(r.ctx, list, client.InNamespace(r.cluster.Namespace), client.MatchingLabelsSelector{Selector: k.selector(replica)})
	if err != nil && (!k.optional || !apierrors.IsNotFound(err)) {
		r.fail(err)
	}
	r.fail(meta.EachListItem(list, func(object runtime.Object) error {
		found = append(found, object)
		return nil
	}))
	return found
}

func sorted[T client.Object](objects []any) []T {
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	slices.SortFunc(typed, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return typed
}

// Each tells a listener of every object, as if it had just come.
func (k Kind[T]) Each(r *Reader, tell func(object client.Object, keys []string)) {
	for _, object := range k.All(r) {
		tell(object, k.keys(object))
	}
}
