package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
)

// ErrSyncing says that a watch has not had its first answer yet.
var ErrSyncing = errors.New("still reading the cluster")

// RefusedError is an answer that will not change without a person.
type RefusedError struct {
	Status   int
	Resource string
}

func (e RefusedError) Error() string {
	switch e.Status {
	case http.StatusUnauthorized:
		return "it does not accept the credentials, which may have expired"
	case http.StatusForbidden:
		return "it forbids listing and watching " + e.Resource
	default:
		return "it does not serve " + e.Resource
	}
}

// watched is one kind's informer, with the outcome of its last request.
type watched struct {
	kind     *kind
	informer toolscache.SharedIndexInformer
	changed  func()
	started  time.Time

	mu  sync.Mutex
	err error
}

// health is nil when the informer's store can be believed.
func (w *watched) health() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.kind.optional && errors.Is(w.err, RefusedError{http.StatusNotFound, w.kind.resource}):
		return nil
	case w.err != nil || w.informer.HasSynced():
		return w.err
	case time.Since(w.started) < syncPatience:
		return ErrSyncing
	}
	return fmt.Errorf("no list of %s after %s", w.kind.resource, syncPatience)
}

// syncPatience is how long a server may take over a first list before it counts
// as unreachable.
const syncPatience = 30 * time.Second

func (w *watched) awaitSync(ctx context.Context) {
	for overdue := time.After(syncPatience); ; {
		select {
		case <-overdue:
			w.changed()
		case <-w.informer.HasSyncedChecker().Done():
			w.changed()
			return
		case <-ctx.Done():
			return
		}
	}
}

func (w *watched) record(err error) {
	w.mu.Lock()
	// One network error is as good as another, and each has its own text.
	same := errors.Is(err, w.err) || err != nil && w.err != nil && !IsRefused(err) && !IsRefused(w.err)
	if !same {
		w.err = err
	}
	w.mu.Unlock()
	if !same {
		w.changed()
	}
}

// IsRefused says whether an error is a RefusedError.
func IsRefused(err error) bool { return errors.As(err, &RefusedError{}) }

type probeKey struct{}

func (w *watched) probed(ctx context.Context) context.Context {
	return context.WithValue(ctx, probeKey{}, w)
}

// healthProbe reports how a watch's requests end. An informer does not: it
// retries a refused or timed-out connection in silence, and serves stale data.
type healthProbe struct{ next http.RoundTripper }

func (p healthProbe) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := p.next.RoundTrip(request)
	if w, ok := request.Context().Value(probeKey{}).(*watched); ok && request.Context().Err() == nil {
		w.record(outcome(response, err, w.kind.resource))
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (p healthProbe) WrappedRoundTripper() http.RoundTripper { return p.next }

// steady strips an error of the local port and the URL, which differ from one try
// to the next and would make each a new cause to write down.
func steady(err error) error {
	if network := (*net.OpError)(nil); errors.As(err, &network) {
		return network.Err
	}
	if request := (*url.Error)(nil); errors.As(err, &request) {
		return request.Err
	}
	return err
}

func outcome(response *http.Response, err error, resource string) error {
	switch {
	case err != nil:
		return steady(err)
	case response.StatusCode == http.StatusUnauthorized:
		return RefusedError{Status: response.StatusCode}
	case response.StatusCode == http.StatusForbidden, response.StatusCode == http.StatusNotFound:
		return RefusedError{response.StatusCode, resource}
	case response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return nil
}
