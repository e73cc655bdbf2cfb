package control

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/test/golden"
)

const reference = `# Metrics and alerts

<!-- Generated from watcher/internal/control and manifests/monitoring by make generate. -->

[Installing](../tasks/install.md#turn-on-alerts) says how to turn them on. Only the watcher that leads reports metrics.

## Alerts

| Alert | Severity | After | Summary |
|---|---|---|---|
%s
## Metrics

| Metric | Labels | Value |
|---|---|---|
%s`

func TestTheListOfMetricsIsCurrent(t *testing.T) {
	golden.Check(t, "../../../docs/reference/metrics.md", fmt.Sprintf(reference, alertRows(t), metricRows()))
}

func alertRows(t *testing.T) (rows string) {
	text, err := os.ReadFile("../../../manifests/monitoring/alerts.yaml")
	require.NoError(t, err)
	rules, err := yaml.YAMLToJSON(text)
	require.NoError(t, err)
	label := regexp.MustCompile(`{{ \$labels\.(\w+) }}`)
	for _, rule := range gjson.GetBytes(rules, "spec.groups.0.rules").Array() {
		rows += fmt.Sprintf("| `%s` | %s | %s | %s |\n", rule.Get("alert"), rule.Get("labels.severity"),
			rule.Get("for"), label.ReplaceAllString(rule.Get("annotations.summary").Str, "*$1*"))
	}
	return rows
}

func metricRows() string {
	all := make(chan *prometheus.Desc, 1000)
	metrics.Registry.(*prometheus.Registry).Describe(all)
	new(Controller).Describe(all)
	close(all)
	own := regexp.MustCompile(`"(jumpset_\w+)", help: "(.*?)", .*variableLabels: {(.*?)}`)
	var rows []string
	for metric := range all {
		if parts := own.FindStringSubmatch(metric.String()); parts != nil {
			rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", parts[1], strings.ReplaceAll(parts[3], ",", ", "), parts[2]))
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, "")
}
