package simulation_test

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// table is the objects of one kind, by name. None is ever changed in place.
type table []client.Object

func (t table) find(name string) (int, bool) {
	return slices.BinarySearchFunc(t, name, func(o client.Object, name string) int {
		return strings.Compare(o.GetName(), name)
	})
}

func (t table) get(name string) client.Object {
	if i, found := t.find(name); found {
		return t[i]
	}
	return nil
}

// with returns a new table, so that one can be ranged over while it changes.
func (t table) with(c change) table {
	i, found := t.find(c.name())
	t = slices.Clone(t)
	switch {
	case c.after == nil:
		return slices.Delete(t, i, i+1)
	case found:
		t[i] = c.after
		return t
	}
	return slices.Insert(t, i, c.after)
}

// change is one write. One side is nil when the object comes or goes.
type change struct{ before, after client.Object }

func (c change) either() client.Object {
	if c.after != nil {
		return c.after
	}
	return c.before
}

func (c change) name() string { return c.either().GetName() }

// store is one namespace of an API server.
type store struct {
	world     *world
	namespace string
	tables    map[reflect.Type]table
	watches   []*fakeCluster
}

func (s *store) write(c change) {
	s.world.writes++
	s.world.sayChange(c)
	if c.after != nil {
		c.after.SetResourceVersion(strconv.Itoa(s.world.writes))
	}
	kind := reflect.TypeOf(c.either())
	s.tables[kind] = s.tables[kind].with(c)
	for _, watch := range s.watches {
		watch.notice(kind, c)
	}
}

func (s *store) create(object client.Object) {
	object.SetNamespace(s.namespace)
	object.SetUID(types.UID("uid-" + strconv.Itoa(s.world.writes)))
	object.SetCreationTimestamp(now())
	s.write(change{after: object})
}

func (s *store) current(like client.Object) client.Object {
	return s.tables[reflect.TypeOf(like)].get(like.GetName())
}

func (s *store) remove(object client.Object) { s.write(change{before: s.current(object)}) }

func get[T client.Object](s *store, name string) T {
	object, _ := s.tables[reflect.TypeFor[T]()].get(name).(T)
	return object
}

func each[T client.Object](s *store) func(func(T) bool) {
	return func(yield func(T) bool) {
		for _, object := range s.tables[reflect.TypeFor[T]()] {
			if current := s.current(object); current != nil && !yield(current.(T)) {
				return
			}
		}
	}
}

func edit[T client.Object](s *store, object T, apply func(T)) {
	before := s.current(object)
	after := before.DeepCopyObject().(T)
	apply(after)
	s.write(change{before, after})
}

func ownedBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}}
}

// orphaned says that an object's owner, of a kind, has gone.
func orphaned[T client.Object](s *store, object client.Object) bool {
	ref := metav1.GetControllerOfNoCopy(object)
	if ref == nil {
		return false
	}
	owner := s.tables[reflect.TypeFor[T]()].get(ref.Name)
	return owner == nil || owner.GetUID() != ref.UID
}

func now() metav1.Time { return metav1.Now() }
