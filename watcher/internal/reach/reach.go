// Package reach asks whether Jumpstarter's controller answers. An exporter ends in
// the same way whether it has lost the controller or is broken, so only asking can
// tell a wait from a fault. It sends no credentials.
package reach

import (
	"context"
	"crypto/tls"
	"net/http"
	"sync"
	"time"
)

// Fresh is how long an answer is reused, and how long one is waited for.
const Fresh = 2 * time.Second

// warmUp is how long a controller that has just started refuses every token, though it answers.
const warmUp = 10 * time.Second

// Prober shares its answers among all replicas. The zero value is ready.
type Prober struct {
	mu       sync.Mutex
	endpoint string
	// asked is when it last was, and silent when it last did not answer.
	asked, silent time.Time
}

// Up says whether a gRPC server answers at a host:port, and has had time to start.
func (p *Prober) Up(ctx context.Context, endpoint string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if endpoint != p.endpoint {
		p.endpoint, p.asked, p.silent = endpoint, time.Time{}, time.Time{}
	}
	if time.Since(p.asked) >= Fresh {
		if !answers(ctx, endpoint) {
			p.silent = time.Now()
		}
		p.asked = time.Now()
	}
	return p.asked.Sub(p.silent) >= warmUp
}

// The certificate is the exporters' to check: one that they refuse is a fault, not an outage.
var client = &http.Client{
	Timeout:       Fresh,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true, DisableKeepAlives: true,
	},
}

// answers makes a call rather than a connection, because an ingress accepts those for a dead backend.
func answers(ctx context.Context, endpoint string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		"https://"+endpoint+"/grpc.health.v1.Health/Check", nil)
	if err != nil {
		return false
	}
	request.Header.Set("Content-Type", "application/grpc")
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	const unavailable = "14"
	return response.StatusCode < http.StatusInternalServerError && response.Header.Get("Grpc-Status") != unavailable
}
