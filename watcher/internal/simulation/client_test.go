package simulation_test

import (
	"bytes"
	"context"
	"errors"
	"path"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/watcher/internal/kube"
)

var (
	errNotFound    = apierrors.NewNotFound(schema.GroupResource{}, "")
	errExists      = apierrors.NewAlreadyExists(schema.GroupResource{}, "")
	errConflict    = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("it has changed"))
	errUnreachable = errors.New("connection refused")
)

// fakeCluster is a store as one watcher process sees it. controller-runtime's own
// fake client goes through JSON, which would make a history a hundred times as slow.
type fakeCluster struct {
	store    *store
	process  *process
	listener kube.Listener
	closed   bool
	// caches are in the order that they were first read.
	caches []*fakeCache
}

// fakeCache lags behind the store by its pending changes.
type fakeCache struct {
	kind    *kube.Kind
	typ     reflect.Type
	objects table
	keys    map[string][]string
	pending []change
}

func (c *fakeCluster) Namespace() string     { return c.store.namespace }
func (c *fakeCluster) Client() client.Client { return fakeClient{cluster: c} }
func (c *fakeCluster) Close()                { c.closed = true }

func (c *fakeCluster) cutOff() bool {
	return c.store == c.store.world.target && c.store.world.targetDown
}

func (c *fakeCluster) Cache(kind *kube.Kind) (kube.Store, error) {
	if c.cutOff() {
		return nil, errUnreachable
	}
	for _, cache := range c.caches {
		if cache.kind == kind {
			return cache, nil
		}
	}
	cache := &fakeCache{kind: kind, typ: kind.Type, keys: map[string][]string{}}
	for _, object := range c.store.tables[cache.typ] {
		if cache.watched(object) != nil {
			cache.take(change{after: object})
			// An informer tells of all that it finds.
			cache.pending = append(cache.pending, change{after: object})
		}
	}
	c.caches = append(c.caches, cache)
	return cache, nil
}

func (c *fakeCluster) notice(typ reflect.Type, what change) {
	for _, cache := range c.caches {
		if cache.typ != typ {
			continue
		}
		if seen := (change{cache.watched(what.before), cache.watched(what.after)}); seen != (change{}) {
			cache.pending = append(cache.pending, seen)
		}
	}
}

// watched is nil for an object that the cache's watch leaves out.
func (c *fakeCache) watched(object client.Object) client.Object {
	if object == nil || !c.kind.Labels.Matches(labels.Set(object.GetLabels())) {
		return nil
	}
	return object
}

// stalls is true for up to seven seconds.
func (c *fakeCluster) stalls(cache *fakeCache) bool {
	w := c.store.world
	return w.stormy && cache.kind == w.slowKind && time.Now().Unix()%8 != 0
}

func (c *fakeCluster) AskKubeVirt(_ context.Context, name, action string, body []byte) error {
	if err := (fakeClient{cluster: c}).request(); err != nil {
		return err
	}
	w := c.store.world
	err := w.Ask(name, action, body)
	switch {
	case err != nil, bytes.Contains(body, []byte("dryRun")):
	case action == "stop":
		w.judgeStop(name, bytes.Contains(body, []byte("gracePeriod")))
	default:
		w.judgeBoot(name)
	}
	return err
}

// catchUp passes on the changes of the kinds that are not lagging, and says if there were any.
func (c *fakeCluster) catchUp(lags func() bool) (told bool) {
	for i := 0; i < len(c.caches) && !c.closed && !c.cutOff(); i++ {
		for cache := c.caches[i]; len(cache.pending) > 0 && !c.stalls(cache) && !lags(); told = true {
			next, keysBefore := cache.pending[0], cache.keys[cache.pending[0].name()]
			cache.pending = cache.pending[1:]
			cache.take(next)
			keys := cache.keys[next.name()]
			if next.before != nil && (next.after == nil || !slices.Equal(keys, keysBefore)) {
				c.listener.Object(next.before, keysBefore)
			}
			if next.after != nil {
				c.listener.Object(next.after, keys)
			}
		}
	}
	return told
}

func (c *fakeCache) take(next change) {
	if c.objects = c.objects.with(next); next.after != nil {
		c.keys[next.name()] = c.kind.Keys(next.after)
	}
}

func (c *fakeCache) GetByKey(key string) (any, bool, error) {
	object := c.objects.get(path.Base(key))
	return object, object != nil, nil
}

func (c *fakeCache) List() (all []any) {
	for _, object := range c.objects {
		all = append(all, object)
	}
	return all
}

func (c *fakeCache) ByIndex(_, key string) (found []any, _ error) {
	for _, object := range c.objects {
		if slices.Contains(c.keys[object.GetName()], key) {
			found = append(found, object)
		}
	}
	return found, nil
}

func copyOut(object, into client.Object) error {
	if object == nil {
		return errNotFound
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object).Elem())
	return nil
}

func copyList(objects table, into client.ObjectList, matches func(client.Object) bool) error {
	var items reflect.Value
	for _, object := range objects {
		if matches(object) {
			if !items.IsValid() {
				items = itemsOf(into)
			}
			items.Grow(1)
			items.SetLen(items.Len() + 1)
			items.Index(items.Len() - 1).Set(reflect.ValueOf(object).Elem())
		}
	}
	return nil
}

// itemsOf relies on Items being the last field of every list.
func itemsOf(list client.ObjectList) reflect.Value {
	value := reflect.ValueOf(list).Elem()
	return value.Field(value.NumField() - 1)
}

// fakeClient is the API server. The embedded interfaces are nil, so anything else panics.
type fakeClient struct {
	client.Client
	cluster *fakeCluster
}

// request lets the rest of the world get in between two of the watcher's requests.
func (c fakeClient) request() error {
	if c.cluster.process.interleave(); c.cluster.process.dead || c.cluster.cutOff() {
		return errUnreachable
	}
	return nil
}

func (c fakeClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if err := c.request(); err != nil {
		return err
	}
	return copyOut(c.cluster.store.tables[reflect.TypeOf(into)].get(key.Name), into)
}

func (c fakeClient) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	if err := c.request(); err != nil {
		return err
	}
	selector := options[len(options)-1].(client.MatchingLabelsSelector)
	objects := c.cluster.store.tables[reflect.PointerTo(itemsOf(into).Type().Elem())]
	return copyList(objects, into, func(o client.Object) bool { return selector.Matches(labels.Set(o.GetLabels())) })
}

func (c fakeClient) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	if _, event := object.(*corev1.Event); event {
		return nil
	}
	if err := c.request(); err != nil {
		return err
	}
	if c.cluster.store.current(object) != nil {
		return errExists
	}
	c.cluster.store.world.judge("the watcher", change{after: object})
	c.cluster.store.Create(object)
	return nil
}

// Patch takes the edited object whole. With the watcher's optimistic lock, that is the same.
func (c fakeClient) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	if err := c.request(); err != nil {
		return err
	}
	before := c.cluster.store.current(object)
	switch {
	case before == nil:
		return errNotFound
	case before.GetResourceVersion() != object.GetResourceVersion():
		return errConflict
	}
	c.cluster.store.world.judge("the watcher", change{before, object})
	c.cluster.store.write(change{before, object})
	return nil
}

func (c fakeClient) Status() client.SubResourceWriter { return fakeStatus{client: c} }

type fakeStatus struct {
	client.SubResourceWriter
	client fakeClient
}

func (s fakeStatus) Patch(
	ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
) error {
	return s.client.Patch(ctx, object, patch)
}

// DeleteAllOf is for an instance's pod.
func (c fakeClient) DeleteAllOf(_ context.Context, _ client.Object, options ...client.DeleteAllOfOption) error {
	if err := c.request(); err != nil {
		return err
	}
	w, selector := c.cluster.store.world, (&client.DeleteAllOfOptions{}).ApplyOptions(options).LabelSelector
	for running := range each[*instance](w.target) {
		if selector.Matches(labels.Set{kubevirtv1.CreatedByLabel: string(running.UID)}) && !running.IsFinal() {
			w.judgeStop(running.Name, true)
			w.evicted[running.UID] = true
		}
	}
	return nil
}

func (c fakeClient) Delete(_ context.Context, object client.Object, options ...client.DeleteOption) error {
	if err := c.request(); err != nil {
		return err
	}
	s, how := c.cluster.store, (&client.DeleteOptions{}).ApplyOptions(options)
	current := s.current(object)
	switch {
	case current == nil:
		return errNotFound
	case *how.Preconditions.UID != current.GetUID(),
		ptr.Deref(how.Preconditions.ResourceVersion, current.GetResourceVersion()) != current.GetResourceVersion():
		return errConflict
	}
	s.world.judge("the watcher", change{before: current})
	switch current := current.(type) {
	case *corev1.Pod:
		s.world.deletePod(current, how.GracePeriodSeconds)
	case *cdiv1.DataVolume:
		if *how.PropagationPolicy == metav1.DeletePropagationBackground {
			s.remove(current)
			break
		}
		s.world.check(current.Spec.Source.PVC != nil,
			"%s is deleted in the foreground, which never ends for an unfinished upload", current.Name)
		s.markDeleted(current)
	default:
		s.markDeleted(current)
	}
	return nil
}
