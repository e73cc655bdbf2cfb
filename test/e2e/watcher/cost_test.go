//go:build e2e

package watcher_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

const (
	events = 40
	// eventEvery is too long for two events to share a pass.
	eventEvery = 300 * time.Millisecond
)

// BenchmarkEvent is the watcher's CPU time for one change, less what it uses when idle.
func BenchmarkEvent(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint("replicas=", size), func(b *testing.B) {
			f, first := newFleet(b, 1, size)
			// It would look at every replica again, a minute after it saw them wait for the import.
			first.stop()
			w := f.watch()
			f.awaitRest(w)
			cost := func(change func(n int) error) time.Duration {
				before := cluster.CPUTime(b, w.cmd.Process.Pid)
				for n := range events {
					require.NoError(b, change(n))
					time.Sleep(eventEvery)
				}
				return (cluster.CPUTime(b, w.cmd.Process.Pid) - before) / events
			}
			image := func(change func(int, *cdiv1.DataVolumeStatus)) func(int) error {
				return func(n int) error {
					volume := cluster.Get[cdiv1.DataVolume](f.target, f.image("pool-0"))
					return cluster.EditStatus(f.target, volume, func(v *cdiv1.DataVolume) { change(n, &v.Status) })
				}
			}
			time.Sleep(aWhile)
			idle := cost(func(int) error { return nil })
			b.ReportMetric(0, "ns/op")
			for name, change := range map[string]func(int) error{
				"exporter": func(n int) error {
					exporter := cluster.Get[jumpstarter.Exporter](f.management, f.replicas[n])
					return cluster.Edit(f.management, exporter, func(e *jumpstarter.Exporter) {
						e.Labels["rack"] = "new"
					})
				},
				"vm": func(n int) error {
					return cluster.EditStatus(f.target, cluster.Get[kubevirtv1.VirtualMachine](f.target, f.replicas[n]),
						func(vm *kubevirtv1.VirtualMachine) {
							vm.Status.PrintableStatus = kubevirtv1.VirtualMachineStatusProvisioning
						})
				},
				"image-progress": image(func(n int, s *cdiv1.DataVolumeStatus) {
					s.Progress = cdiv1.DataVolumeProgress(fmt.Sprintf("%d.5%%", n))
				}),
				"image-restart": image(func(_ int, s *cdiv1.DataVolumeStatus) { s.RestartCount++ }),
			} {
				b.ReportMetric((cost(change)-idle).Seconds()*1000, name+"-ms")
			}
		})
	}
}

// BenchmarkLease counts all the watcher's requests from one clean, Available replica to the next.
func BenchmarkLease(b *testing.B) {
	const leases = 10
	l := startSite(b).newLab(b)
	l.playAll()
	w := l.watch()
	l.merge()
	l.awaitState("pool-0", contract.StateAvailable)
	time.Sleep(aWhile)
	requests, writes := w.metric(b, allRequests), w.metric(b, allWrites)
	for n := range leases {
		lease := fmt.Sprint("lease-", n)
		l.request(lease, "")
		l.awaitServed(lease)
		used := l.use("pool-0")
		l.release(lease)
		l.awaitNewDisk("pool-0", used)
		l.awaitState("pool-0", contract.StateAvailable)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((w.metric(b, allRequests)-requests)/leases, "requests")
	b.ReportMetric((w.metric(b, allWrites)-writes)/leases, "writes")
}
