//go:build e2e

package render

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/cluster"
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

// BenchmarkRender times whole processes. Where a Helm chart of the same pool is
// at hand, in HELM_BASELINE or beside the repository, it takes turns with it, so
// that both meet the same load.
func BenchmarkRender(b *testing.B) {
	chart := cmp.Or(os.Getenv("HELM_BASELINE"), filepath.Join(cluster.Root(b), "..", "shared", "baseline"))
	_, noChart := os.Stat(chart)
	for _, size := range []struct{ replicas, runs int }{{3, 21}, {1000, 7}, {10000, 3}} {
		b.Run(fmt.Sprint("replicas=", size.replicas), func(b *testing.B) {
			input := filepath.Join(b.TempDir(), "pool.yaml")
			require.NoError(b, os.WriteFile(input, fmt.Appendf(nil, pool, size.replicas), 0o644))
			commands := map[string][]string{
				"yaml": {cluster.Binary(b), "render", "-f", input},
				"json": {cluster.Binary(b), "render", "-f", input, "-o", "json"},
			}
			if noChart == nil {
				commands["helm"] = []string{"helm", "template", chart, "--set", fmt.Sprint("replicas=", size.replicas)}
			}
			times, peaks := map[string][]float64{}, map[string]float64{}
			for range size.runs * b.N {
				for name, command := range commands {
					seconds, megabytes := measure(b, command)
					times[name], peaks[name] = append(times[name], seconds), max(peaks[name], megabytes)
				}
			}
			b.ReportMetric(0, "ns/op")
			for name, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2], name+"-s")
				b.ReportMetric(peaks[name], name+"-MB")
			}
		})
	}
}

func measure(b *testing.B, command []string) (seconds, megabytes float64) {
	cmd := exec.Command(command[0], command[1:]...)
	start := time.Now()
	require.NoError(b, cmd.Run())
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024 // macOS counts in bytes
	}
	return time.Since(start).Seconds(), peak / 1e6
}
