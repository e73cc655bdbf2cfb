package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher"
)

func TestClusterCommandsSayWhyTheyCannotRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"{current-context: c, contexts: [{name: c, context: {cluster: c, namespace: lab}}], clusters: [{name: c, cluster: {server: %q}}]}",
		server.URL), 0o600))

	for _, command := range [][]string{
		{"status"}, {"reset", "pool-0"}, {"watch", "--health-probe-bind-address=0", "--metrics-bind-address=0"},
	} {
		t.Run(command[0], func(t *testing.T) {
			refused := jumpset(t, "", append(command, "--kubeconfig", kubeconfig)...)
			assert.Equal(t, exitCannotRun, refused.code)
			assert.Contains(t, refused.stderr,
				"cannot read namespace lab at "+server.URL+": it forbids listing and watching")

			lost := jumpset(t, "", append(command, "--kubeconfig", kubeconfig, "--context", "other")...)
			assert.Equal(t, exitCannotRun, lost.code)
			assert.Contains(t, lost.stderr, `context "other" does not exist`)
		})
	}
}

func TestStatusTable(t *testing.T) {
	now := time.Now()
	pool := watcher.PoolStatus{Name: "pool", Faulty: true, Replicas: []watcher.ReplicaStatus{{
		Name: "pool-0", State: contract.StateLeased, Since: now.Add(-12 * time.Minute),
		Lease: "l1", Client: "ci\x1b[2J", Exporter: "LeaseReady", VM: "Running",
		Disks:     []watcher.DiskStatus{{Name: "root", Phase: "Succeeded", Outdated: true}},
		Addresses: []watcher.AddressStatus{{Name: "ssh", Address: "192.0.2.1:22"}, {Name: "web"}},
		Notes:     []string{"two\nlines"},
	}}}
	for i := 1; i <= 5; i++ {
		pool.Replicas = append(pool.Replicas, watcher.ReplicaStatus{
			Name: fmt.Sprint("pool-", i), State: contract.StatePreparing, Cause: "waiting for the image",
			Disks: []watcher.DiskStatus{{Name: "root", Phase: "Importing", Progress: "4%", Image: "image"}},
			Notes: []string{fmt.Sprintf("pod pool-%d-5f7d9c8b6-abcd%[1]d cannot start", i)},
		})
	}
	var out strings.Builder
	require.NoError(t, writeStatus(&out,
		&watcher.Status{Warnings: []string{"no watcher"}, Pools: []watcher.PoolStatus{pool}, Waiting: []contract.WaitingLease{{
			Name: "l2", Client: "ci", Since: now.Add(-time.Minute), Wants: "os=a", Pools: []string{"pool"},
			Reason: contract.WaitStarting, Cause: "pool-1 is Preparing: waiting for the image",
		}}}, now))
	assert.Equal(t, `POOL  READY        WAITING  REPLICAS
pool  no (faulty)  1        1 Leased, 5 Preparing

REPLICA  STATE      FOR  LEASE           EXPORTER    VM       DISKS                      ADDRESSES
pool-0   Leased     12m  l1 (ci\x1b[2J)  LeaseReady  Running  root=Succeeded (outdated)  ssh=192.0.2.1:22 web=?
pool-1   Preparing  -    -               -           -        root=image Importing 4%    -
pool-2   Preparing  -    -               -           -        root=image Importing 4%    -
pool-3   Preparing  -    -               -           -        root=image Importing 4%    -
pool-4   Preparing  -    -               -           -        root=image Importing 4%    -
pool-5   Preparing  -    -               -           -        root=image Importing 4%    -

WAITING LEASE  FOR  WANTS  REASON
l2 (ci)        60s  os=a   Starting

warning: no watcher
pool-0: two\nlines
pool-1, pool-2, pool-3 and 2 more: waiting for the image
pool-1 (and likewise pool-2, pool-3, pool-4, pool-5): pod pool-1-5f7d9c8b6-abcd1 cannot start
l2: pool-1 is Preparing
`, out.String())
}
