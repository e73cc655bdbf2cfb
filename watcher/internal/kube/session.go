package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const (
	// A server is asked for one object each probeEvery. It is down once it has been
	// slow, or has said 429 or 5xx, for patience, and at once for anything worse.
	probeEvery, probeTimeout, patience = 5 * time.Second, 5 * time.Second, 25 * time.Second
	// retryRefused is how often to ask again for a kind that was refused.
	retryRefused = 15 * time.Second
)

// session is one set of connections and caches, which lasts as long as the server answers.
type session struct {
	*dialed
	http   *http.Client
	client client.Client
	// subresources is KubeVirt's API for starting and stopping.
	subresources rest.Interface
	cache        cache.Cache
	// informers are the cache's, by their objects' type. Its own reader would index each key twice.
	informers sync.Map
	// refusals receives when a watch has been refused.
	refusals chan error

	// cached are the kinds that have an informer, and retry is when to ask for the others.
	cached map[*Kind]bool
	retry  map[*Kind]time.Time
	// answered is when the server last did. It is zero until it has.
	answered time.Time
	syncing  sync.WaitGroup
}

func (c *dialed) newSession() (s *session, err error) {
	s = &session{dialed: c, refusals: make(chan error, 1), cached: map[*Kind]bool{}, retry: map[*Kind]time.Time{}}
	if s.http, err = rest.HTTPClientFor(c.config); err != nil {
		return nil, err
	}
	s.client, err = client.New(c.config, client.Options{HTTPClient: s.http, Scheme: Scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	s.subresources, err = apiutil.RESTClientForGVK(kubevirtv1.SubresourceStorageGroupVersion.WithKind(""),
		false, false, c.config, serializer.NewCodecFactory(Scheme), s.http)
	if err != nil {
		return nil, err
	}
	s.cache, err = cache.New(c.config, cache.Options{
		HTTPClient: s.http, Scheme: Scheme, Mapper: mapper, DefaultNamespaces: map[string]cache.Config{c.namespace: {}},
		ByObject:   map[client.Object]cache.ByObject{ClaimWarnings.object: {Field: claimWarnings}},
		SyncPeriod: new(time.Duration(0)), DefaultTransform: trim, NewInformer: s.newInformer,
		DefaultWatchErrorHandler: func(_ context.Context, _ *toolscache.Reflector, err error) {
			if IsRefused(err) || apierrors.IsNotFound(err) {
				select {
				case s.refusals <- err:
				default:
				}
			}
		},
	})
	return s, err
}

func (s *session) newInformer(
	source toolscache.ListerWatcher, object runtime.Object, resync time.Duration, _ toolscache.Indexers,
) toolscache.SharedIndexInformer {
	informer := toolscache.NewSharedIndexInformer(source, object, resync, toolscache.Indexers{})
	s.informers.Store(reflect.TypeOf(object), informer)
	return informer
}

func (s *session) informerOf(kind *Kind) toolscache.SharedIndexInformer {
	informer, _ := s.informers.Load(reflect.TypeOf(kind.object))
	return informer.(toolscache.SharedIndexInformer)
}

// run returns why the caches can no longer be believed.
func (s *session) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer s.http.CloseIdleConnections()
	defer s.syncing.Wait()
	defer stop()
	go func() { _ = s.cache.Start(ctx) }()
	for {
		switch err := s.check(ctx); {
		case err == nil:
			s.answered = time.Now()
		case !passing(err) || time.Since(s.answered) > patience:
			return steady(err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-s.refusals:
			return err
		case <-s.asked:
		case <-time.After(probeEvery):
		}
	}
}

// passing says that a busy server can give such an error too.
func passing(err error) bool {
	var status apierrors.APIStatus
	return errors.Is(err, errSlow) || errors.As(err, &status)
}

// check starts the caches that are wanted, or else sees that the server still answers.
func (s *session) check(ctx context.Context) error {
	var probed bool
	for _, kind := range s.kinds() {
		if s.cached[kind] || time.Now().Before(s.retry[kind]) {
			continue
		}
		probed = true
		if err := s.start(ctx, kind); err != nil {
			return err
		}
	}
	for kind := range s.cached {
		if !probed {
			return s.probe(ctx, kind)
		}
	}
	return nil
}

var errSlow = fmt.Errorf("it has not answered, or has said only 429, for %s", probeTimeout)

func (s *session) probe(ctx context.Context, kind *Kind) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := s.client.List(ctx, kind.newList(), client.InNamespace(s.namespace), client.Limit(1))
	switch {
	case err != nil && ctx.Err() != nil:
		return errSlow
	case apierrors.IsUnauthorized(err):
		return RefusedError{Status: http.StatusUnauthorized}
	case apierrors.IsForbidden(err):
		return RefusedError{http.StatusForbidden, kind.resource}
	case apierrors.IsNotFound(err):
		return kind.notServed()
	}
	return err
}

func (s *session) start(ctx context.Context, kind *Kind) error {
	if err := s.probe(ctx, kind); IsRefused(err) {
		s.retry[kind] = time.Now().Add(retryRefused)
		s.report(err, kind)
		return nil
	} else if err != nil {
		return err
	}
	informer, err := s.cache.GetInformer(ctx, kind.object, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	keys := func(object any) ([]string, error) { return kind.Keys(object.(client.Object)), nil }
	if err := informer.AddIndexers(toolscache.Indexers{KeyIndex: keys}); err != nil {
		return err
	}
	if _, err := informer.AddEventHandler(handler(kind, s.listener)); err != nil {
		return err
	}
	s.cached[kind] = true
	s.syncing.Go(func() {
		if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			s.report(nil, kind)
		}
	})
	return nil
}

func handler(kind *Kind, listener Listener) toolscache.ResourceEventHandler {
	tell := func(object any) {
		if gone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = gone.Obj
		}
		if object, ok := object.(client.Object); ok {
			listener.Object(object, kind.Keys(object))
		}
	}
	return toolscache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(before, after any) {
		if differ(before.(client.Object), after.(client.Object)) {
			tell(before)
			tell(after)
		}
	}}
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
