package kube

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reader makes a series of reads and keeps their first error, so nothing that
// was read may be believed before Err has been checked. What it returns is
// shared, and must not be changed.
type Reader struct {
	ctx     context.Context
	cluster Cluster
	fresh   bool
	err     error
}

// Read returns a reader of a cluster's caches or, if fresh, of its API server.
func Read(ctx context.Context, cluster Cluster, fresh bool) *Reader {
	return &Reader{ctx: ctx, cluster: cluster, fresh: fresh}
}

// Cached returns a reader of the same cluster's caches, whose errors are its own.
func (r *Reader) Cached() *Reader { return Read(r.ctx, r.cluster, false) }

// Fresh says whether to read past the caches from now on.
func (r *Reader) Fresh(fresh bool) *Reader {
	r.fresh = fresh
	return r
}

// Err is the first error, though any other comes before ErrSyncing.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail(err error) {
	if err != nil && (r.err == nil || errors.Is(r.err, ErrSyncing)) {
		r.err = steady(err)
	}
}

// Open starts caching some kinds, and makes their health the reader's.
func (r *Reader) Open(kinds ...*Kind) *Reader {
	for _, kind := range kinds {
		r.cache(kind)
	}
	return r
}

// cache is nil when there is nothing to read.
func (r *Reader) cache(kind *Kind) client.Reader {
	cache, err := r.cluster.Cache(kind)
	r.fail(err)
	return cache
}

// Typed reads the objects of one kind.
type Typed[T client.Object] struct{ *Kind }

// Get returns the object of a name, or nil.
func (k Typed[T]) Get(r *Reader, name string) (none T) {
	from := r.cache(k.Kind)
	if from == nil || r.fresh && r.err != nil {
		return none
	}
	if r.fresh {
		from = r.cluster.Client()
	}
	object := k.New().(T)
	if err := from.Get(r.ctx, client.ObjectKey{Namespace: r.cluster.Namespace(), Name: name}, object); err != nil {
		r.fail(client.IgnoreNotFound(err))
		return none
	}
	return object
}

// All returns every object, from the cache.
func (k Typed[T]) All(r *Reader) []T { return k.list(r, r.cache(k.Kind)) }

// Find returns the objects that have a key, from the cache.
func (k Typed[T]) Find(r *Reader, key string) []T { return k.list(r, r.cache(k.Kind), having(key)) }

// Any is Find for one object, or nil.
func (k Typed[T]) Any(r *Reader, key string) (none T) {
	if found := k.list(r, r.cache(k.Kind), having(key), client.Limit(1)); len(found) > 0 {
		return found[0]
	}
	return none
}

func having(key string) client.ListOption {
	return client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector(KeyIndex, key)}
}

// Names returns those of some objects.
func Names[T client.Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.GetName()
	}
	return names
}

// Of returns the objects that belong to a replica. A fresh reader lists them by
// label, and reads again any other that the cache knows of.
func (k Typed[T]) Of(r *Reader, replica string) []T {
	cached := k.Find(r, replica)
	if !r.fresh || r.err != nil || r.cache(k.Kind) == nil {
		return cached
	}
	found := k.list(r, r.cluster.Client(), client.InNamespace(r.cluster.Namespace()), client.MatchingLabelsSelector{Selector: k.selector(replica)})
	for _, object := range cached {
		if slices.ContainsFunc(found, func(o T) bool { return o.GetName() == object.GetName() }) {
			continue
		}
		if k.final != nil && k.final(object) {
			found = append(found, object)
		} else if fresh := k.Get(r, object.GetName()); any(fresh) != any(*new(T)) {
			found = append(found, fresh)
		}
	}
	return byName(slices.DeleteFunc(found, func(object T) bool { return !slices.Contains(k.Keys(object), replica) }))
}

func (k Typed[T]) list(r *Reader, from client.Reader, options ...client.ListOption) (found []T) {
	if from == nil {
		return nil
	}
	list := k.newList()
	if err := from.List(r.ctx, list, options...); err != nil && (!k.optional || !apierrors.IsNotFound(err)) {
		r.fail(err)
	}
	r.fail(meta.EachListItem(list, func(object runtime.Object) error {
		found = append(found, object.(T))
		return nil
	}))
	return byName(found)
}

func byName[T client.Object](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects
}

// Each tells a listener of every object, as if it had just come.
func (k Typed[T]) Each(r *Reader, tell func(object client.Object, keys []string)) {
	for _, object := range k.All(r) {
		tell(object, k.Keys(object))
	}
}
