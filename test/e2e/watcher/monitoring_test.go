//go:build e2e

package watcher_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

func metricsTellTheStory(t *testing.T, l *lab) {
	w := l.watch()
	awaitMetrics := func(want map[string]float64) {
		t.Helper()
		l.eventually("the metrics", func(c *assert.CollectT) {
			for pattern, value := range want {
				assert.Equal(c, value, w.metric(c, "jumpset_"+pattern), pattern)
			}
		})
	}
	l.merge(parameters, parameters+"    powerOn: true\n", "maxReplicas: 3", "maxReplicas: 1")
	l.eventually("the import to be seen", func(c *assert.CollectT) {
		assert.Contains(c, fetch(c, w.metrics, "/metrics"), "jumpset_import_failing{")
	})
	l.playAll()
	l.request("first", "")
	l.awaitServed("first")
	awaitMetrics(map[string]float64{"lease_wait_seconds_count": 1})
	l.awaitQueueClosed("pool-0")
	l.request("second", "")
	l.release("first")
	l.awaitServed("second")
	l.request("third", "")
	awaitMetrics(map[string]float64{
		"watcher_active": 1, `pool_replicas.*"Leased"`: 1, "pool_replicas": 1,
		"pool_waiting_leases": 1, "drivers_refused": 0, "import_failing": 0,
		"lease_wait_seconds_count": 2, "reset_seconds_count": 1, "boot_seconds_count": 2, "import_seconds_count": 1,
	})
	result := l.jumpset("", "status")
	assert.Zero(t, result.code)
	assert.Regexp(t, `(?s)pool +no +1 +1 Leased\n.*third \(ci\) +\S+ +app=pool +AllLeased\n.*raise maxReplicas`,
		result.stdout)

	exported := fetch(t, w.metrics, "/metrics")
	for _, file := range []string{"alerts.yaml", "jumpset.json"} {
		text, err := os.ReadFile(filepath.Join(cluster.Root(t), "manifests", "monitoring", file))
		require.NoError(t, err)
		for _, name := range regexp.MustCompile(`jumpset_\w+`).FindAllString(string(text), -1) {
			assert.Regexp(t, "\n"+name+"[{ ]", exported, "%s asks for it", file)
		}
	}

	awaitAlarm := func(want health.Status, says string) {
		t.Helper()
		l.eventually("Argo CD's health", func(c *assert.CollectT) {
			exporter := &unstructured.Unstructured{}
			require.NoError(c,
				exporter.UnmarshalJSON([]byte(l.management.Run("get", "exporter", "pool-0", "-o", "json"))))
			result, err := health.Assess(t.Context(), exporter)
			require.NoError(c, err)
			assert.Equal(c, want, result.Status)
			assert.Contains(c, result.Message, says)
		})
		assert.Equal(t, want == health.Degraded, l.jumpset("", "status").code == 1)
	}
	l.merge("ubuntu-24.04", "ubuntu-typo")
	awaitMetrics(map[string]float64{"import_failing": 1})
	awaitAlarm(health.Degraded, "does not import")
	l.merge("ubuntu-typo", "ubuntu-24.04")
	awaitMetrics(map[string]float64{"import_failing": 0})
	awaitAlarm(health.Healthy, "Leased")

	l.target.Run("delete", "secret", "jumpset-drivers-token")
	awaitMetrics(map[string]float64{"drivers_refused": 1, "target_up": 1})
	awaitAlarm(health.Degraded, "refuses the drivers")
	require.Zero(t, l.connect().code)
	awaitMetrics(map[string]float64{"drivers_refused": 0})
	awaitAlarm(health.Healthy, "Leased")
}

func statusAsAVisitor(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("name: pool", "name: visited")
	l.awaitState("visited-0", contract.StateAvailable)
	l.management.Run("apply", "-k", filepath.Join(cluster.Root(t), "manifests", "status"))
	l.management.Run("create", "serviceaccount", "visitor")
	account := "--serviceaccount=" + l.management.Namespace + ":visitor"
	visitor := "--kubeconfig=" + l.management.AccountKubeconfig("visitor")

	l.management.Run("create", "rolebinding", "visitor", "--clusterrole=jumpset-status", account)
	l.eventually("the role to suffice", func(c *assert.CollectT) {
		result := l.jumpset("", "status", visitor)
		assert.Zero(c, result.code, result.stderr)
		assert.Regexp(c, `visited +yes +0 +1 Available, 2 Standby`, result.stdout)
	})
	assert.Contains(t, l.jumpset("", "status", "-A", visitor).stderr, "must list ConfigMaps in every namespace")

	l.management.Run("create", "clusterrolebinding", "visitor", "--clusterrole=jumpset-status", account)
	l.eventually("-A", func(c *assert.CollectT) {
		result := l.jumpset("", "status", "visited", "-A", "-n", "default", "-o", "json", visitor)
		assert.Equal(c, `["`+l.management.Namespace+`"]`,
			gjson.Get(result.stdout, "namespaces.#.namespace").Raw, result.stderr)
	})
	assert.Regexp(t, "^== "+l.management.Namespace+"\nPOOL", l.jumpset("", "status", "visited", "-A").stdout)
}
