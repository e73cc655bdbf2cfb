//go:build e2e

package watcher_test

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// fault is how a link fails. The zero value is not at all.
type fault int

const (
	dropsConnections fault = iota + 1
	// These two leave open watches open, and silent.
	neverAnswers
	saysOnly429
)

// link is a path between the watcher and the target that can fail.
type link struct {
	server *httptest.Server
	proxy  *httputil.ReverseProxy

	mu    sync.Mutex
	fault fault
	// works ends when the link next fails.
	works context.Context
	fail  context.CancelFunc
}

func (l *lab) link() *link {
	target, err := url.Parse(l.target.Config.Host)
	require.NoError(l.t, err)
	k := &link{proxy: httputil.NewSingleHostReverseProxy(target)}
	k.proxy.ErrorLog = log.New(io.Discard, "", 0)
	k.proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	k.proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(l.target.Config))
	require.NoError(l.t, err)
	k.server = httptest.NewUnstartedServer(k)
	k.server.EnableHTTP2 = true
	k.server.StartTLS()
	k.set(0)
	l.t.Cleanup(func() { k.set(dropsConnections); k.server.Close() })

	kubeconfig := l.own.DeepCopy()
	kubeconfig.Clusters["target"].Server = k.server.URL
	kubeconfig.Clusters["target"].CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{
		Type: "CERTIFICATE", Bytes: k.server.Certificate().Raw,
	})
	l.setCredentials(l.drivers, kubeconfig)
	return k
}

func (k *link) set(fault fault) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fault = fault; fault == 0 {
		k.works, k.fail = context.WithCancel(context.Background())
		return
	}
	if k.fail(); fault == dropsConnections {
		k.server.CloseClientConnections()
	}
}

func (k *link) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	k.mu.Lock()
	fault, works := k.fault, k.works
	k.mu.Unlock()
	switch fault {
	case dropsConnections:
		panic(http.ErrAbortHandler)
	case saysOnly429:
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	case neverAnswers:
		<-r.Context().Done()
	default:
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(works, cancel)()
		defer func() {
			if ctx.Err() != nil {
				<-r.Context().Done()
			}
		}()
		k.proxy.ServeHTTP(w, r.WithContext(ctx))
	}
}
