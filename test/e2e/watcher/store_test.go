//go:build e2e

package watcher_test

import (
	"context"
	"reflect"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/cluster"
)

// store is a fake.Store on a real API server.
type store struct{ side cluster.Side }

func (s store) Get(kind reflect.Type, name string) client.Object {
	object := reflect.New(kind.Elem()).Interface().(client.Object)
	err := s.side.Get(context.Background(), client.ObjectKey{Namespace: s.side.Namespace, Name: name}, object)
	if err != nil {
		assert.NoError(s.side.T, client.IgnoreNotFound(err))
		return nil
	}
	return object
}

func (s store) List(kind reflect.Type) (objects []client.Object) {
	gvk, _ := s.side.GroupVersionKindFor(reflect.New(kind.Elem()).Interface().(client.Object))
	list, _ := s.side.Scheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	assert.NoError(s.side.T,
		s.side.List(context.Background(), list.(client.ObjectList), client.InNamespace(s.side.Namespace)))
	items, _ := meta.ExtractList(list)
	for _, item := range items {
		objects = append(objects, item.(client.Object))
	}
	return objects
}

func (s store) Create(object client.Object) {
	object.SetNamespace(s.side.Namespace)
	_ = s.side.Create(context.Background(), object)
}

// Update writes the status and the rest apart, as most kinds require.
func (s store) Update(before, after client.Object) bool {
	patch := client.MergeFrom(before)
	data, err := patch.Data(after)
	assert.NoError(s.side.T, err)
	changed := gjson.ParseBytes(data).Map()
	_, status := changed["status"]
	switch before.(type) {
	case *kubevirtv1.VirtualMachineInstance:
		status = false
	case *kubevirtv1.VirtualMachine, *policyv1.PodDisruptionBudget:
		patch = client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	}
	if status {
		delete(changed, "status")
		err = s.side.Status().Patch(context.Background(), after.DeepCopyObject().(client.Object), patch)
	}
	if err == nil && len(changed) > 0 {
		err = s.side.Patch(context.Background(), after, patch)
	}
	assert.False(s.side.T, apierrors.IsInvalid(err), "%v", err)
	return err == nil
}

func (s store) Delete(object client.Object) {
	_ = s.side.Delete(context.Background(), object, client.GracePeriodSeconds(0))
}
