package kube

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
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

// Subject is what a read is about: the objects of any kind that have some name or key, or all of one kind.
// A replica's objects share their names, so there are few subjects to remember.
type Subject string

// SubjectsOf returns those that an object, with its keys, is among.
func SubjectsOf(object client.Object, keys []string) []Subject {
	subjects := []Subject{everyOf(reflect.TypeOf(object)), Subject(object.GetName())}
	for _, key := range keys {
		subjects = append(subjects, Subject(key))
	}
	return subjects
}

// everyOf starts with a star, which no name can.
func everyOf(kind reflect.Type) Subject { return Subject(kind.String()) }

type noteKey struct{}

// Noting returns a context whose readers tell of each subject, before they read it.
func Noting(ctx context.Context, note func(Subject)) context.Context {
	return context.WithValue(ctx, noteKey{}, note)
}

// lookUp returns the cache in which to look for a subject.
func (r *Reader) lookUp(kind *Kind, key string) Store {
	if note, ok := r.ctx.Value(noteKey{}).(func(Subject)); ok {
		note(cmp.Or(Subject(key), everyOf(kind.Type)))
	}
	return r.cache(kind)
}

// cache is nil when there is nothing to read.
func (r *Reader) cache(kind *Kind) Store {
	cache, err := r.cluster.Cache(kind)
	r.fail(err)
	return cache
}

// Typed reads the objects of one kind.
type Typed[T client.Object] struct{ *Kind }

// Get returns the object of a name, or nil.
func (k Typed[T]) Get(r *Reader, name string) (object T) {
	cache, key := r.lookUp(k.Kind, name), client.ObjectKey{Namespace: r.cluster.Namespace(), Name: name}
	switch {
	case cache == nil, r.fresh && r.err != nil:
	case !r.fresh:
		stored, found, err := cache.GetByKey(key.String())
		if r.fail(err); found {
			return k.fromStored(stored).(T)
		}
	default:
		fresh := k.New().(T)
		err := r.cluster.Client().Get(r.ctx, key, fresh)
		if r.fail(client.IgnoreNotFound(err)); err == nil {
			return fresh
		}
	}
	return object
}

// All returns every object, from the cache.
func (k Typed[T]) All(r *Reader) []T {
	if cache := r.lookUp(k.Kind, ""); cache != nil {
		return k.sorted(cache.List())
	}
	return nil
}

// Find returns the objects that have a key, from the cache.
func (k Typed[T]) Find(r *Reader, key string) []T { return k.sorted(k.having(r, key)) }

// Names is Find for the objects' names, in no order.
func (k Typed[T]) Names(r *Reader, key string) (names []string) {
	for _, stored := range k.having(r, key) {
		names = append(names, nameOf(stored))
	}
	return names
}

// Any is Find for one object, or nil.
func (k Typed[T]) Any(r *Reader, key string) (none T) {
	if found := k.having(r, key); len(found) > 0 {
		return k.fromStored(found[0]).(T)
	}
	return none
}

func (k Typed[T]) having(r *Reader, key string) []any {
	cache := r.lookUp(k.Kind, key)
	if cache == nil {
		return nil
	}
	found, err := cache.ByIndex(KeyIndex, key)
	r.fail(err)
	return found
}

func (k Typed[T]) sorted(cached []any) (objects []T) {
	for _, stored := range cached {
		objects = append(objects, k.fromStored(stored).(T))
	}
	return byName(objects)
}

// Of returns the objects that belong to a replica. A fresh reader lists them by
// label, and reads again any other that the cache knows of.
func (k Typed[T]) Of(r *Reader, replica string) []T {
	cached := k.Find(r, replica)
	if !r.fresh || r.err != nil || r.cache(k.Kind) == nil {
		return cached
	}
	found := k.List(r, k.selector(replica))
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

// List returns the objects that have some labels, always from the API server.
func (k Typed[T]) List(r *Reader, selector labels.Selector) (found []T) {
	list := k.newList()
	err := r.cluster.Client().List(r.ctx, list, client.InNamespace(r.cluster.Namespace()),
		client.MatchingLabelsSelector{Selector: selector})
	if err != nil && (!k.optional || !apierrors.IsNotFound(err)) {
		r.fail(err)
	}
	r.fail(meta.EachListItem(list, func(object runtime.Object) error {
		found = append(found, object.(T))
		return nil
	}))
	return found
}

func byName[T client.Object](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects
}
