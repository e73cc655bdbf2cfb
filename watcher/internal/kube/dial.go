package kube

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// redial is the pause between sessions.
const redial = 2 * time.Second

// dialed is a real cluster. It runs one session after another: an informer that has
// lost its server serves stale data in silence, and waits up to a minute to try again.
type dialed struct {
	config    *rest.Config
	namespace string
	listener  Listener
	close     context.CancelFunc
	// asked receives when a new kind is read.
	asked chan struct{}

	mu      sync.Mutex
	session *session
	// health has every kind that has been read.
	health map[*Kind]error
}

// Dial is the Dialer of real clusters.
func Dial(ctx context.Context, config *rest.Config, namespace string, listener Listener) (Cluster, error) {
	c := &dialed{
		config:    rest.CopyConfig(config),
		namespace: namespace,
		listener:  listener,
		asked:     make(chan struct{}, 1),
		health:    map[*Kind]error{},
	}
	c.config.UserAgent = "jumpset"
	// The server's own flow control knows better than a fixed rate.
	c.config.QPS = -1
	// With a dialer of its own, a session shares no dead connection with the last.
	c.config.Dial = (&net.Dialer{Timeout: probeTimeout, KeepAlive: 30 * time.Second}).DialContext
	var err error
	if c.session, err = c.newSession(); err != nil {
		return nil, err
	}
	ctx, c.close = context.WithCancel(ctx)
	go c.run(ctx)
	return c, nil
}

func (c *dialed) run(ctx context.Context) {
	for s := c.session; ; {
		err := s.run(ctx)
		if ctx.Err() != nil {
			return
		}
		c.report(err, c.kinds()...)
		select {
		case <-ctx.Done():
			return
		case <-time.After(redial):
		}
		// The first was made from the same config, so this cannot fail.
		s, _ = c.newSession()
		c.mu.Lock()
		c.session = s
		c.mu.Unlock()
	}
}

func (c *dialed) kinds() []*Kind {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.health))
}

func (c *dialed) report(err error, kinds ...*Kind) {
	changed := false
	c.mu.Lock()
	for _, kind := range kinds {
		// One network error is as good as another, and each has its own text.
		old := c.health[kind]
		if errors.Is(err, old) || unreachable(err) && unreachable(old) {
			continue
		}
		c.health[kind], changed = err, true
	}
	c.mu.Unlock()
	if changed {
		c.listener.Health()
	}
}

func unreachable(err error) bool { return err != nil && !IsRefused(err) && !errors.Is(err, ErrSyncing) }

func (c *dialed) Namespace() string { return c.namespace }

func (c *dialed) Close() { c.close() }

func (c *dialed) Client() client.Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session.client
}

func (c *dialed) AskKubeVirt(ctx context.Context, vm, subresource string, options []byte) error {
	c.mu.Lock()
	request := c.session.subresources.Put()
	c.mu.Unlock()
	return request.Namespace(c.namespace).Resource("virtualmachines").Name(vm).SubResource(subresource).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(options).Do(ctx).Error()
}

func (c *dialed) Cache(kind *Kind) (Store, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch err, read := c.health[kind]; {
	case !read:
		c.health[kind] = ErrSyncing
		select {
		case c.asked <- struct{}{}:
		default:
		}
		return nil, ErrSyncing
	case err == nil:
		return c.session.informerOf(kind).GetIndexer(), nil
	case kind.optional && errors.Is(err, kind.notServed()):
		return nil, nil
	default:
		return nil, err
	}
}
