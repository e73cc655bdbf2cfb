package kube

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cache is that of one kind, or else why there is none. Each kind fails and recovers by itself.
type cache struct {
	store Store
	err   error
}

func (c *dialed) Cache(kind *Kind) (Store, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, read := c.caches[kind]; !read {
		c.caches[kind] = cache{err: ErrSyncing}
		go c.follow(kind)
	}
	found := c.caches[kind]
	if kind.optional && errors.Is(found.err, kind.notServed()) {
		return nil, nil
	}
	return found.store, found.err
}

func (c *dialed) anyWatched() *Kind {
	c.mu.Lock()
	defer c.mu.Unlock()
	for kind, cache := range c.caches {
		if cache.err == nil {
			return kind
		}
	}
	return nil
}

func (c *dialed) follow(kind *Kind) {
	for {
		err := c.watch(c.current(), kind)
		if c.ctx.Err() == nil {
			c.report(kind, cache{err: steady(err)})
		}
		if !sleep(c.ctx, probeEvery) {
			return
		}
	}
}

// watch keeps a kind's cache for as long as it can be believed, and returns why it no longer can.
func (c *dialed) watch(s *session, kind *Kind) error {
	if err := c.probe(s, kind); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	stopIfRefused := func(err error) error {
		if refusal := kind.explain(err); IsRefused(refusal) {
			stop(refusal)
		}
		return err
	}
	// A role may allow the list and refuse the watch.
	var watching atomic.Bool
	source := &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := kind.newList()
			return list, stopIfRefused(s.client.List(ctx, list, c.listOptions(kind, options)))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			changes, err := s.client.Watch(ctx, kind.newList(), c.listOptions(kind, options))
			watching.Store(err == nil)
			return changes, stopIfRefused(err)
		},
	}
	keys := func(stored any) ([]string, error) { return kind.keysOf(stored), nil }
	informer := toolscache.NewSharedIndexInformer(source, kind.New(), 0, toolscache.Indexers{KeyIndex: keys})
	_, err := informer.AddEventHandler(handler(kind, c.listener))
	if err = errors.Join(err, informer.SetTransform(kind.toStored)); err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced, watching.Load) {
		c.report(kind, cache{store: informer.GetIndexer()})
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (c *dialed) listOptions(kind *Kind, raw metav1.ListOptions) *client.ListOptions {
	raw.LabelSelector, raw.FieldSelector = kind.Labels.String(), kind.fields
	return &client.ListOptions{Namespace: c.namespace, Raw: &raw, Limit: raw.Limit, Continue: raw.Continue}
}

func (c *dialed) report(kind *Kind, next cache) {
	c.mu.Lock()
	last := c.caches[kind].err
	// One network error is as good as another, and each has its own text.
	same := errors.Is(next.err, last) || unreachable(next.err) && unreachable(last)
	if !same {
		c.caches[kind] = next
	}
	c.mu.Unlock()
	if !same {
		c.listener.Health()
	}
}

func unreachable(err error) bool { return err != nil && !IsRefused(err) && !errors.Is(err, ErrSyncing) }

func handler(kind *Kind, listener Listener) toolscache.ResourceEventHandler {
	tell := func(object client.Object) { listener.Object(object, kind.Keys(object)) }
	cameOrWent := func(stored any) {
		if gone, ok := stored.(toolscache.DeletedFinalStateUnknown); ok {
			stored = gone.Obj
		}
		if stored != nil {
			tell(kind.fromStored(stored))
		}
	}
	changed := func(from, to any) {
		if before, after := kind.fromStored(from), kind.fromStored(to); differ(before, after) {
			tell(before)
			tell(after)
		}
	}
	return toolscache.ResourceEventHandlerFuncs{AddFunc: cameOrWent, DeleteFunc: cameOrWent, UpdateFunc: changed}
}

// differ is false for an update that trimming has emptied, such as a heartbeat, and
// for one that only tells how far a disk has come.
func differ(before, after client.Object) bool {
	before = before.DeepCopyObject().(client.Object)
	before.SetResourceVersion(after.GetResourceVersion())
	if volume, ok := before.(*cdiv1.DataVolume); ok {
		if status := after.(*cdiv1.DataVolume).Status; HasProgress(volume.Status) == HasProgress(status) {
			volume.Status.Progress = status.Progress
		}
	}
	return !reflect.DeepEqual(before, after)
}
