//go:build e2e

package watcher_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
	"github.com/jumpset/jumpset/watcher"
)

// Series of the watcher's own requests.
const (
	allRequests = "rest_client_requests_total"
	allWrites   = allRequests + ".*(PATCH|POST|PUT|DELETE)"
)

// process is one run of `jumpset watch`.
type process struct {
	t               testing.TB
	cmd             *exec.Cmd
	health, metrics string
	exited          chan struct{}
	// acted receives when it has logged an action.
	acted chan struct{}

	mu  sync.Mutex
	log bytes.Buffer
}

func (l *lab) watch(flags ...string) *process {
	if _, timed := l.t.(*testing.B); timed {
		return l.watchWith(cluster.Binary(l.t), flags...)
	}
	return l.watchWith(cluster.RaceBinary(l.t), flags...)
}

func (l *lab) watchWith(binary string, flags ...string) *process {
	p := &process{
		t:       l.t,
		health:  freeAddress(l.t),
		metrics: freeAddress(l.t),
		exited:  make(chan struct{}),
		acted:   make(chan struct{}, 1),
	}
	p.cmd = exec.Command(binary, append([]string{
		"watch", "--kubeconfig", l.kubeconfig, "-n", l.management.Namespace,
		"--health-probe-bind-address", p.health, "--metrics-bind-address", p.metrics,
	}, flags...)...)
	p.cmd.Stdout, p.cmd.Stderr = p, p
	require.NoError(l.t, p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.exited) }()
	l.t.Cleanup(func() {
		p.kill()
		l.assertNoSecrets(p.logged())
		assert.NotContains(l.t, p.logged(), "panic")
		assert.NotContains(l.t, p.logged(), "DATA RACE")
		if l.t.Failed() {
			l.t.Log(p.logged())
		}
	})
	return p
}

var portsTried atomic.Int32

// freeAddress never gives a port twice, and stays below those that the kernel hands
// out: one of those could be taken again before the watcher listens on it.
func freeAddress(t testing.TB) string {
	for {
		port := 20000 + portsTried.Add(1)
		require.Less(t, port, int32(32768), "no port is free")
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			require.NoError(t, listener.Close())
			return listener.Addr().String()
		}
	}
}

func (p *process) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte(`"Acted"`)) {
		select {
		case p.acted <- struct{}{}:
		default:
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(text)
}

func (p *process) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// stop asks it to end, and checks that it does so cleanly.
func (p *process) stop() {
	require.NoError(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	<-p.exited
	assert.Equal(p.t, 0, p.cmd.ProcessState.ExitCode())
}

func fetch(t require.TestingT, address, path string) string {
	response, err := http.Get("http://" + address + path)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, string(body))
	return string(body)
}

// metric adds up the series that start with a regular expression.
func (p *process) metric(t require.TestingT, pattern string) float64 {
	return total(t, fetch(t, p.metrics, "/metrics"), pattern)
}

func total(t require.TestingT, metrics, pattern string) (sum float64) {
	series := regexp.MustCompile("^" + pattern)
	for line := range strings.Lines(metrics) {
		if fields := strings.Fields(line); series.MatchString(line) {
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			require.NoError(t, err)
			sum += value
		}
	}
	return sum
}

// outcome is what a command left behind.
type outcome struct {
	code           int
	stdout, stderr string
}

// jumpset runs a command as the management cluster's administrator.
func (l *lab) jumpset(stdin string, args ...string) outcome {
	cmd := exec.Command(cluster.Binary(l.t),
		slices.Insert(args, 1, "--kubeconfig", l.contexts, "-n", l.management.Namespace)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	_ = cmd.Run()
	l.assertNoSecrets(stdout.String() + stderr.String())
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (l *lab) status(t require.TestingT) (status watcher.Status) {
	result := l.jumpset("", "status", "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(result.stdout), &status), result.stderr)
	return status
}

func (l *lab) assertNoSecrets(text string) {
	for _, secret := range []string{fake.TokenPrefix, user(l.drivers).Token, user(l.own).Token} {
		assert.False(l.t, strings.Contains(text, secret), "a token was printed")
	}
}
