package connect

import (
	"cmp"
	"fmt"
	"path"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
)

// side is a cluster with the name that it has in the log.
type side struct {
	remote.Cluster
	name string
}

func (s side) in(namespace string) side { return side{s.In(namespace), s.name} }

func describe(object client.Object) string {
	name := path.Join(object.GetNamespace(), cmp.Or(object.GetName(), object.GetGenerateName()+"*"))
	if partial, ok := object.(*metav1.PartialObjectMetadata); ok {
		return partial.Kind + " " + name
	}
	return reflect.TypeOf(object).Elem().Name() + " " + name
}

func (r *run) writer(s side) client.Client {
	if r.DryRun {
		return client.NewDryRunClient(s)
	}
	return s
}

// wrote logs a write, or explains its error.
func (r *run) wrote(s side, verb, what string, err error) error {
	// In a dry run its namespace may have yet to be created.
	if err != nil && (!r.DryRun || !apierrors.IsNotFound(err)) {
		return fmt.Errorf("cannot %s %s on the %s cluster: %w; mend that, and run this again", verb, what, s.name, err)
	}
	if r.changes++; r.DryRun {
		r.say("%s: would %s %s", s.name, verb, what)
	} else {
		r.say("%s: %sd %s", s.name, verb, what)
	}
	return nil
}

func (r *run) create(s side, object client.Object) error {
	err := r.writer(s).Create(r.ctx, object)
	return r.wrote(s, "create", describe(object), err)
}

// remove deletes those of some objects that exist.
func (r *run) remove(s side, objects ...client.Object) error {
	for _, object := range objects {
		if err := r.writer(s).Delete(r.ctx, object); !apierrors.IsNotFound(err) {
			if err := r.wrote(s, "delete", describe(object), err); err != nil {
				return err
			}
		}
	}
	return nil
}

// ensure reads an object into itself, edits it, and creates it or writes the difference.
func (r *run) ensure(s side, object client.Object, edit func()) error {
	switch err := s.Get(r.ctx, client.ObjectKeyFromObject(object), object); {
	case apierrors.IsNotFound(err):
		edit()
		return r.create(s, object)
	case err != nil:
		return fmt.Errorf("cannot read %s on the %s cluster: %w", describe(object), s.name, err)
	}
	return r.change(s, "update", object, edit)
}

// change edits an object that has been read.
func (r *run) change(s side, verb string, object client.Object, edit func()) error {
	before := object.DeepCopyObject().(client.Object)
	if edit(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	// The server fills in its defaults, which may leave no difference.
	err := r.writer(s).Patch(r.ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}),
		client.FieldOwner(contract.FieldManager))
	if before.SetManagedFields(object.GetManagedFields()); err == nil && equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return r.wrote(s, verb, describe(before), err)
}
