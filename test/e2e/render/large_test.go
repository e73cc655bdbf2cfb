//go:build e2e

package render

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/cluster"
)

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

const (
	class = `---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: class-%[1]d, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  parameters: {namespace: vms, resources: {cpu: 1, memory: 1Gi}, image: "registry.example.com/guest:1"}
`
	set = `---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: set-%[1]d-x, namespace: lab}
spec:
  virtualTargetClassName: class-0
  maxReplicas: 1
  selector: {matchLabels: {app: set-%[1]d}}
  template: {metadata: {labels: {app: set-%[1]d}}}
`
	route = `---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: route-%[1]d, namespace: jumpstarter-lab}
spec: {to: {kind: Service, name: web-%[1]d}}
`
	passing = `---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: widget-%[1]d
  namespace: jumpstarter-lab
  labels:
    app.kubernetes.io/name: widgets-of-the-lab
    app.kubernetes.io/part-of: platform-engineering
spec:
  description: Number %[1]d of very many objects that have nothing to do with the pool.
  endpoints:
    - url: https://widgets.example.com/a/rather/long/path/to/somewhere/in/the/lab
      timeoutSeconds: 30
    - url: https://widgets.example.com/another/long/path/to/elsewhere/in/the/lab
      timeoutSeconds: 60
`
)

// BenchmarkLargeInput runs the shapes of input that cost the most for their size.
func BenchmarkLargeInput(b *testing.B) {
	jumpset, small := cluster.Binary(b), fmt.Sprintf(pool, 3)
	render := func(text string) job {
		return job{command: []string{jumpset, "render", "-f", save(b, "input.yaml", text)}}
	}
	refused := func(j job, says string) job {
		j.exit, j.says = 1, says
		return j
	}
	kustomization := func(sets int) job {
		j := render(repeat(1, class) + repeat(sets, set))
		j.command[3] = filepath.Dir(j.command[3])
		require.NoError(b, os.WriteFile(filepath.Join(j.command[3], "kustomization.yaml"),
			[]byte("namePrefix: a-\nresources: [input.yaml]\n"), 0o644))
		return j
	}
	withFields := func(value string) string {
		config := "      drivers:\n" +
			repeat(10, "        - name: d%d\n          type: jumpstarter_driver_power.Driver\n          config:\nFIELDS")
		config = strings.ReplaceAll(config, "FIELDS", repeat(900, "            key%d: "+value+"\n"))
		return save(b, "pool.yaml", strings.Replace(small, "  template: {metadata: {labels: {app: kubevirt-pool}}}\n",
			"  template:\n    metadata: {labels: {app: kubevirt-pool}}\n    spec:\n"+config, 1))
	}
	longList := func(items string) job {
		return render(small +
			"---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: long, namespace: lab}\nspec:\n" + items)
	}
	for _, c := range []struct {
		name string
		job  job
	}{
		{"8 MiB list", longList(repeat(940_000, "- %d\n"))},
		{"8 MiB list of digits", refused(longList(strings.Repeat("- 1\n", 2<<20)), "limit of 1,000,000 lines")},
		{"30 MiB of objects", render(small + repeat(30<<20/len(passing), passing))},
		{"10000 routes", render(fmt.Sprintf(pool, 10_000) + repeat(10_000, route))},
		{"kustomization of 1290 sets", kustomization(1290)},
		{"kustomization of 4000 sets", refused(kustomization(4000), "limit of 1300 documents")},
		{
			"5000 misnamed classes",
			refused(render(repeat(5000, class)+repeat(5000, strings.Replace(set, "class-0", "klass-%[1]d", 1))),
				"did you mean"),
		},
		{"diff of 9000 fields", job{command: []string{jumpset, "diff", withFields("a"), withFields("b")}}},
	} {
		b.Run(c.name, func(b *testing.B) { report(b, "", []usage{c.job.measure(b)}) })
	}
}
