package watcher

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// Client looks at the pools of a namespace as the watcher does, and passes
// requests to it.
type Client struct {
	observer observe.Observer
	config   *rest.Config
	changed  chan struct{}
}

// NewClient returns a client that keeps its view current until ctx ends. It
// reaches targets with their credentials Secrets or, if it is not nil, target.
func NewClient(ctx context.Context, management *rest.Config, namespace string, target *rest.Config) (*Client, error) {
	c := &Client{config: management, changed: make(chan struct{}, 1)}
	listener := kube.Listener{Object: func(client.Object, []string) { c.notify() }, Health: c.notify}
	c.observer.Targets = targets.NewConnections(ctx, kube.Dial, listener)
	c.observer.Targets.Instead = target
	var err error
	if c.observer.Management, err = kube.Dial(ctx, management, namespace, listener); err != nil {
		return nil, err
	}
	return c, nil
}

// Changed receives after anything that Status has read has changed.
func (c *Client) Changed() <-chan struct{} { return c.changed }

func (c *Client) notify() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// replica reads a replica once both clusters have answered or failed to.
func (c *Client) replica(ctx context.Context, name string) (seen *observe.Replica, err error) {
	err = c.synced(ctx, func() error {
		if seen, err = c.observer.Replica(ctx, name, lifecycle.Cached); err == nil && seen.Syncing {
			return kube.ErrSyncing
		}
		return err
	})
	return seen, err
}

func (c *Client) synced(ctx context.Context, read func() error) error {
	if err := synced(ctx, read); err != nil {
		return unreadable(c.config, c.observer.Management.Namespace(), err)
	}
	return nil
}
