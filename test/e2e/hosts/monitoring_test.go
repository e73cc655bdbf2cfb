//go:build e2e

package hosts_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestAlerts(t *testing.T) {
	w := newWorkspace(t)
	rules, err := json.Marshal(
		w.objects("kustomize build manifests/monitoring")["PrometheusRule/jumpstarter-lab/jumpset"].Object["spec"])
	require.NoError(t, err)
	tests, err := os.ReadFile("testdata/alerts_test.yaml")
	require.NoError(t, err)
	w.write("rules.yaml", string(rules))
	w.write("tests.yaml", string(tests))
	w.run("promtool check rules rules.yaml; promtool test rules tests.yaml")

	for _, alert := range gjson.GetBytes(rules, "groups.0.rules.#.alert").Array() {
		assert.Contains(t, string(tests), alert.Str+"\n        exp_alerts:")
	}
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	w := newWorkspace(t)
	dashboard := w.read("manifests/monitoring/jumpset.json")
	require.True(t, json.Valid([]byte(dashboard)))
	queries := gjson.Get(dashboard, "panels.#.targets.#.expr|@flatten").Array()
	require.NotEmpty(t, queries)
	var rules []string
	for _, query := range queries {
		rules = append(rules, "{record: query, expr: "+query.Raw+"}")
	}
	w.write("rules.yaml", "groups: [{name: dashboard, rules: ["+strings.Join(rules, ", ")+"]}]")
	w.run("promtool check rules rules.yaml")
}
