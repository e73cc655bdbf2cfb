package render_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jumpset/jumpset/render"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// frozenParts are what a cluster cannot change, or not without replacing a VM or
// a disk, moving an address or restarting a pool. Every object's name is frozen too.
var frozenParts = map[string][]string{
	"VirtualMachine": {"metadata.annotations", "spec.dataVolumeTemplates", "spec.template"},
	"DataVolume":     {"spec"},
	"Service":        {"spec"},
	"Deployment":     {"spec.selector", "spec.template"},
	"Exporter":       {"metadata.labels"},
	"ConfigMap":      {"data"},
	"RoleBinding":    {"roleRef"},
}

// rosterName is a line of replica.json that the first release did not write. No
// pod reads it, and that release's watcher ignores it.
var rosterName = regexp.MustCompile(`(?m)^ +"pool": "jumpset-pool\..+\n`)

// harmless are the lines that later releases have added or changed. They replace and restart nothing.
var harmless = regexp.MustCompile(`(?m)^(=== target: NetworkPolicy/.*| *(` +
	`gitops.jumpstarter.dev/closed|cli-utils.sigs.k8s.io/on-remove|kustomize.toolkit.fluxcd.io/prune|evictionStrategy|logSerialConsole` +
	`): .*| +chassis:\n +version: .*| +"(bootlog|screenshot|vnc)": \{(\n {8}.*)*\n +\},?)\n`)

// commas differ when a driver that comes last has been left out.
var commas = strings.NewReplacer(",\n", "\n")

// TestAnUpgradeDisturbsNoPool has no update mode, on purpose. If it fails, users
// who upgrade would lose VMs or have pools restarted: put the change behind a new
// parameter. For a new feature, add another input and its expectation.
func TestAnUpgradeDisturbsNoPool(t *testing.T) {
	input, err := os.ReadFile("testdata/frozen/input.yaml")
	require.NoError(t, err)
	// These are the changelog's steps: for ports with no type, and for input that a later release finds fault with.
	const untyped = "forwardPorts: {a-long-port-one: 1234}"
	result := try(strings.Replace(string(input), untyped, untyped+"\n    service: {type: NodePort}", 1),
		render.Options{AcceptAll: true})
	require.Empty(t, result.Findings)
	var got strings.Builder
	for _, object := range slices.DeleteFunc(result.Objects, isRoster) {
		fmt.Fprintf(&got, "=== %s: %s in %q\n", object.Cluster, object, object.Namespace)
		for _, path := range frozenParts[object.Kind] {
			part, err := yaml.JSONToYAML([]byte(gjson.GetBytes(object.JSON, path).Raw))
			require.NoError(t, err)
			fmt.Fprintf(&got, "--- %s\n%s", path, part)
		}
	}
	want, err := os.ReadFile("testdata/frozen/expected.txt")
	require.NoError(t, err)
	require.Equal(t, commas.Replace(harmless.ReplaceAllString(string(want), "")),
		commas.Replace(harmless.ReplaceAllString(rosterName.ReplaceAllString(got.String(), ""), "")))
}
