package simulation_test

import (
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/fake"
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

func (s *store) Create(object client.Object) {
	object.SetNamespace(s.namespace)
	object.SetUID(types.UID("uid-" + strconv.Itoa(s.world.writes)))
	object.SetCreationTimestamp(s.world.now())
	s.write(change{after: object})
}

func (s *store) Get(kind reflect.Type, name string) client.Object { return s.tables[kind].get(name) }

func (s *store) List(kind reflect.Type) []client.Object { return s.tables[kind] }

func (s *store) Update(before, after client.Object) bool {
	if s.current(before) != before {
		panic("a fake has written from an old view of " + before.GetName())
	}
	if after.GetDeletionTimestamp() != nil && len(after.GetFinalizers()) == 0 && len(before.GetFinalizers()) > 0 {
		after = nil
	}
	s.write(change{before, after})
	return true
}

func (s *store) Delete(object client.Object) {
	if object = s.current(object); len(object.GetFinalizers()) > 0 {
		s.markDeleted(object)
	} else {
		s.remove(object)
	}
}

func (s *store) markDeleted(object client.Object) {
	if object.GetDeletionTimestamp() == nil {
		edit(s, object, func(o client.Object) { o.SetDeletionTimestamp(new(s.world.now())) })
	}
}

func (s *store) current(like client.Object) client.Object {
	return s.Get(reflect.TypeOf(like), like.GetName())
}

func (s *store) remove(object client.Object) { s.write(change{before: s.current(object)}) }

func get[T client.Object](s *store, name string) T { return fake.Get[T](s, name) }

func each[T client.Object](s *store) iter.Seq[T] { return fake.Each[T](s) }

// edit changes an object as it is now.
func edit[T client.Object](s *store, object T, apply func(T)) {
	fake.Edit(s, s.current(object).(T), apply)
}

// orphaned says that an object's owner, of a kind, has gone.
func orphaned[T client.Object](s *store, object client.Object) bool {
	ref := metav1.GetControllerOfNoCopy(object)
	if ref == nil {
		return false
	}
	owner := s.Get(reflect.TypeFor[T](), ref.Name)
	return owner == nil || owner.GetUID() != ref.UID
}
