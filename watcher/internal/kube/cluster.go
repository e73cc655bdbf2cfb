// Package kube is one namespace of one cluster: its watches, their health, and
// reads from them or past them. It knows which objects belong to a replica, and
// nothing of what to do about them.
package kube

import (
	"context"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Listener hears of changes. It must not block.
type Listener struct {
	// Object is called with each version of an object that came, changed or
	// went, and with the keys that it is found by.
	Object func(object client.Object, keys []string)
	// Health is called when a watch has synced, failed or recovered.
	Health func()
}

// Cluster watches each kind from the first time that it is read, so nobody needs
// permission for a kind that no pool uses.
type Cluster struct {
	// Client writes, and reads past the watches.
	Client    client.WithWatch
	Namespace string

	ctx      context.Context
	stop     context.CancelFunc
	http     *http.Client
	listener Listener

	mu      sync.Mutex
	watches map[*kind]*watched
}

// Connect returns a cluster that is watched until ctx ends or Close is called.
// It sends no request.
func Connect(ctx context.Context, config *rest.Config, namespace string, listener Listener) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "jumpset"
	// The server's own flow control knows better than a fixed rate.
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return healthProbe{next} })
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Namespace: namespace, http: httpClient, listener: listener, watches: map[*kind]*watched{}}
	c.Client, err = client.NewWithWatch(config, client.Options{HTTPClient: httpClient, Scheme: Scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	c.ctx, c.stop = context.WithCancel(ctx)
	return c, nil
}

// Close ends the watches.
func (c *Cluster) Close() {
	c.stop()
	c.http.CloseIdleConnections()
}

const (
	keyIndex = "keys"
	pageSize = 200
)

// watch returns the watch of a kind, started if need be.
func (c *Cluster) watch(k *kind) *watched {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watches[k]; w != nil {
		return w
	}
	w := &watched{kind: k, changed: c.listener.Health, started: time.Now()}
	w.informer = toolscache.NewSharedIndexInformer(c.listWatch(w), k.object, 0, toolscache.Indexers{
		keyIndex: func(object any) ([]string, error) { return k.keys(object.(client.Object)), nil },
	})
	// These three fail only on an informer that has been started.
	_ = w.informer.SetTransform(trim)
	_ = w.informer.SetWatchErrorHandler(func(*toolscache.Reflector, error) {})
	_, _ = w.informer.AddEventHandler(c.handler(k))
	c.watches[k] = w

	go w.informer.RunWithContext(c.ctx)
	go w.awaitSync(c.ctx)
	return w
}

func (c *Cluster) listWatch(w *watched) *toolscache.ListWatch {
	options := func(raw metav1.ListOptions) *client.ListOptions {
		raw.FieldSelector = w.kind.fields.String()
		return &client.ListOptions{Namespace: c.Namespace, Raw: &raw, Limit: raw.Limit, Continue: raw.Continue}
	}
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			// A list at any given version comes whole, and would be the peak of our memory.
			raw.ResourceVersion, raw.ResourceVersionMatch, raw.Limit = "", "", pageSize
			page := w.kind.newList()
			if err := c.Client.List(w.probed(ctx), page, options(raw)); err != nil {
				return nil, err
			}
			return page, meta.EachListItem(page, func(object runtime.Object) error {
				_, err := trim(object)
				return err
			})
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return c.Client.Watch(w.probed(ctx), w.kind.newList(), options(raw))
		},
	}
}

func (c *Cluster) handler(k *kind) toolscache.ResourceEventHandler {
	tell := func(object any) {
		if gone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = gone.Obj
		}
		if object, ok := object.(client.Object); ok {
			c.listener.Object(object, k.keys(object))
		}
	}
	return toolscache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(before, after any) {
		if differ(before.(client.Object), after.(client.Object)) {
			tell(before)
			tell(after)
		}
	}}
}

// differ is false for an update that trimming has emptied, such as a heartbeat.
func differ(before, after client.Object) bool {
	before = before.DeepCopyObject().(client.Object)
	before.SetResourceVersion(after.GetResourceVersion())
	return !reflect.DeepEqual(before, after)
}
