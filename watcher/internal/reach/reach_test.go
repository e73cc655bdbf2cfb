package reach

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyABackendCountsAsUp(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		grpcStatus string
		up         bool
	}{
		"a server without the health service": {http.StatusOK, "12", true},
		"a gRPC proxy with no backend":        {http.StatusOK, "14", false},
		"an ingress with no backend":          {http.StatusBadGateway, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Empty(t, r.Header.Get("Authorization"))
				w.Header().Set("Grpc-Status", c.grpcStatus)
				w.WriteHeader(c.status)
			}))
			server.EnableHTTP2 = true
			server.StartTLS()
			assert.Equal(t, c.up, new(Prober).Up(t.Context(), server.Listener.Addr().String()))
			server.Close()
			assert.False(t, new(Prober).Up(t.Context(), server.Listener.Addr().String()))
		})
	}
}

func TestAControllerThatIsBackGetsTimeToStart(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	endpoint := server.Listener.Addr().String()
	assert.False(t, (&Prober{endpoint: endpoint, silent: time.Now()}).Up(t.Context(), endpoint))
	assert.True(t, (&Prober{endpoint: endpoint, silent: time.Now().Add(-warmUp)}).Up(t.Context(), endpoint))
}
