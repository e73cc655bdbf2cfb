package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// A server is asked for one object each probeEvery, and given as long to answer. It is down once
// it has been slow, or has said 429 or 5xx, for patience, and at once for anything worse.
const probeEvery, patience = 5 * time.Second, 25 * time.Second

var errSlow = fmt.Errorf("it has not answered, or has said only 429, for %s", probeEvery)

// dialed is a real cluster. It has one session after another: an informer that has
// lost its server serves stale data in silence, and waits up to a minute to try again.
type dialed struct {
	ctx       context.Context
	close     context.CancelFunc
	config    *rest.Config
	namespace string
	listener  Listener

	mu      sync.Mutex
	session *session
	// caches has every kind that has been read.
	caches map[*Kind]cache
}

// session is one set of connections. Its context ends when the server stops answering.
type session struct {
	ctx    context.Context
	client client.WithWatch
	// subresources is KubeVirt's API for starting and stopping.
	subresources rest.Interface
}

// Dial is the Dialer of real clusters.
func Dial(ctx context.Context, config *rest.Config, namespace string, listener Listener) (Cluster, error) {
	c := &dialed{config: rest.CopyConfig(config), namespace: namespace, listener: listener, caches: map[*Kind]cache{}}
	c.ctx, c.close = context.WithCancel(ctx)
	c.config.UserAgent = "jumpset"
	// The server's own flow control knows better than a fixed rate.
	c.config.QPS = -1
	// With a dialer of its own, a session shares no dead connection with the last.
	c.config.Dial = (&net.Dialer{Timeout: probeEvery}).DialContext
	if err := c.beginSession(); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *dialed) beginSession() error {
	http, err := rest.HTTPClientFor(c.config)
	if err != nil {
		return err
	}
	s := &session{}
	s.client, err = client.NewWithWatch(c.config, client.Options{HTTPClient: http, Scheme: Scheme, Mapper: mapper})
	if err != nil {
		return err
	}
	s.subresources, err = apiutil.RESTClientForGVK(kubevirtv1.SubresourceStorageGroupVersion.WithKind(""),
		false, false, c.config, serializer.NewCodecFactory(Scheme), http)
	if err != nil {
		return err
	}
	var end context.CancelCauseFunc
	s.ctx, end = context.WithCancelCause(c.ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = s
	go func() {
		end(c.guard(s))
		http.CloseIdleConnections()
		if c.ctx.Err() == nil {
			_ = c.beginSession() // the first was made from the same config, so this cannot fail
		}
	}()
	return nil
}

// guard returns why a session's caches can no longer be believed.
func (c *dialed) guard(s *session) error {
	for answered := time.Now(); sleep(s.ctx, probeEvery); {
		var status apierrors.APIStatus
		switch err := c.probe(s, c.anyWatched()); {
		case err == nil:
			answered = time.Now()
		case !errors.Is(err, errSlow) && !errors.As(err, &status), time.Since(answered) > patience:
			return err
		}
	}
	return nil
}

// probe asks for one object of a kind, if there is a kind.
func (c *dialed) probe(s *session, kind *Kind) error {
	if kind == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, probeEvery)
	defer cancel()
	err := s.client.List(ctx, kind.newList(), client.InNamespace(c.namespace), client.Limit(1))
	if err != nil && ctx.Err() != nil {
		return errSlow
	}
	return kind.explain(err)
}

// sleep says whether it has slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (c *dialed) current() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

func (c *dialed) Namespace() string { return c.namespace }

func (c *dialed) Close() { c.close() }

func (c *dialed) Client() client.Client { return c.current().client }

func (c *dialed) AskKubeVirt(ctx context.Context, vm, subresource string, options []byte) error {
	return c.current().subresources.Put().Namespace(c.namespace).Resource("virtualmachines").Name(vm).
		SubResource(subresource).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(options).Do(ctx).Error()
}
