//go:build e2e

package render

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/test/cluster"
)

// pool has the same VM, disk and three Services for each replica as the chart.
const pool = `apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: kubevirt-full, namespace: jumpstarter-lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: kubevirt-credentials}
  parameters:
    namespace: my-vms
    resources: {cpu: 4, memory: 8Gi}
    storage:
      type: dataVolume
      size: 40Gi
      source: {http: {url: "https://images.example.com/releases/24.04/release/server-cloudimg-amd64.img"}}
    sshAccess: LoadBalancer
    forwardPorts: {adb: 6520, web: 8080}
    cloudInit: |
      #cloud-config
      package_update: true
      packages: [qemu-guest-agent, podman]
      runcmd:
        - systemctl enable --now qemu-guest-agent
        - echo ready for a lease > /etc/motd
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: kubevirt-pool, namespace: jumpstarter-lab}
spec:
  virtualTargetClassName: kubevirt-full
  maxReplicas: %d
  selector: {matchLabels: {app: kubevirt-pool}}
  template: {metadata: {labels: {app: kubevirt-pool}}}
`

// patched is pool with a patch on every VM.
var patched = strings.Replace(pool, "    namespace: my-vms\n", `    namespace: my-vms
    patches:
      - target: {kind: VirtualMachine}
        patch: "spec: {template: {spec: {terminationGracePeriodSeconds: 30, domain: {ioThreadsPolicy: auto}}}}"
`, 1)

func helmTemplate(t testing.TB, replicas int) []string {
	return []string{
		"helm", "template", filepath.Join(cluster.Root(t), "test/e2e/render/testdata/chart"),
		"--set", fmt.Sprint("replicas=", replicas),
	}
}

func TestTheBaselineChartMakesTheSameObjects(t *testing.T) {
	objects := func(command ...string) (all []string) {
		output, err := exec.Command(command[0], command[1:]...).Output()
		require.NoError(t, err)
		// The chart makes these two in another way.
		hashed := regexp.MustCompile(`(macAddress:|chassis:\s+version:) .*`)
		nodes, err := kio.FromBytes(hashed.ReplaceAll(output, []byte("$1 any")))
		require.NoError(t, err)
		for _, node := range nodes {
			text, err := node.MarshalJSON()
			require.NoError(t, err)
			all = append(all, string(text))
		}
		return all
	}
	rendered := objects(cluster.Binary(t), "render", "-f", save(t, "pool.yaml", fmt.Sprintf(pool, 3)))
	require.Len(t, rendered, 2+3*7)
	assert.ElementsMatch(t, rendered, objects(helmTemplate(t, 3)...))
}

// resourceList is what a host gives the function: kpt, if the items have a path.
func resourceList(t testing.TB, text, path string) string {
	nodes, err := kio.FromBytes([]byte(text))
	require.NoError(t, err)
	for _, node := range nodes {
		if path != "" {
			require.NoError(t, node.PipeE(yaml.SetAnnotation(kioutil.PathAnnotation, path)))
		}
	}
	var list strings.Builder
	require.NoError(t, kio.ByteWriter{
		Writer: &list, WrappingAPIVersion: kio.ResourceListAPIVersion, WrappingKind: kio.ResourceListKind,
	}.Write(nodes))
	return list.String()
}

// BenchmarkRender runs whole processes in turns, so that all meet the same load.
func BenchmarkRender(b *testing.B) {
	for _, size := range []struct{ replicas, runs int }{{3, 21}, {1000, 9}, {10000, 5}} {
		b.Run(fmt.Sprint("replicas=", size.replicas), func(b *testing.B) {
			jumpset, text := cluster.Binary(b), fmt.Sprintf(pool, size.replicas)
			input := save(b, "pool.yaml", text)
			jobs := map[string]job{
				"yaml": {command: []string{jumpset, "render", "-f", input}},
				"json": {command: []string{jumpset, "render", "-f", input, "-o", "json"}},
				"patched": {command: []string{
					jumpset, "render", "-f", save(b, "pool.yaml", fmt.Sprintf(patched, size.replicas)),
				}},
				"fn":     {command: []string{jumpset, "fn"}, stdin: resourceList(b, text, "")},
				"fn-kpt": {command: []string{jumpset, "fn"}, stdin: resourceList(b, text, "pool.yaml")},
				"helm":   {command: helmTemplate(b, size.replicas)},
			}
			if size.replicas == 1000 {
				// That chart makes fewer and smaller objects.
				baseline := filepath.Join(cluster.Root(b), "..", "shared", "baseline")
				if _, err := os.Stat(baseline); err == nil {
					jobs["helm-baseline"] = job{command: []string{"helm", "template", baseline, "--set=replicas=1000"}}
				}
				first := exec.Command(jumpset, "fn")
				first.Stdin = strings.NewReader(jobs["fn-kpt"].stdin)
				rendered, err := first.Output()
				require.NoError(b, err)
				jobs["fn-kpt-again"] = job{command: first.Args, stdin: string(rendered)}
			}
			usages := map[string][]usage{}
			for range size.runs {
				for name, job := range jobs {
					usages[name] = append(usages[name], job.measure(b))
				}
			}
			for name, all := range usages {
				report(b, name+"-", all)
			}
		})
	}
}
