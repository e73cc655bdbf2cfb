//go:build e2e

package watcher_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

const (
	starts         = 5
	addressChanges = 300
	burst          = 100
	heartbeatEvery = 10 * time.Second
)

// BenchmarkFleet runs a watcher on 5,000 replicas in five pools, with 50,000 ended leases.
func BenchmarkFleet(b *testing.B) {
	f, first := newFleet(b, 5, 1000)
	b.ReportMetric(cluster.PeakMegabytes(b, first.cmd.Process.Pid), "first-sync-MB")
	first.stop()
	f.addEndedLeases(10)

	// Each new watcher has to read it all at once.
	f.startHeartbeats()
	var w *process
	var seconds, megabytes []float64
	for range starts {
		if w != nil {
			w.stop()
		}
		start := time.Now()
		w = f.watch()
		f.awaitRest(w)
		seconds = append(seconds, time.Since(start).Seconds())
		megabytes = append(megabytes, cluster.PeakMegabytes(b, w.cmd.Process.Pid))
	}
	b.ReportMetric(slices.Sorted(slices.Values(seconds))[starts/2], "start-s")
	b.ReportMetric(slices.Sorted(slices.Values(megabytes))[starts/2], "MB")
	before := w.metric(b, allRequests)
	time.Sleep(heartbeatEvery)
	b.ReportMetric(w.metric(b, allRequests)-before, "idle-requests")
	b.ReportMetric(w.metric(b, allWrites), "idle-writes")

	delays := f.changeAddresses()
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "address-p50-ms")
	b.ReportMetric(float64(delays[len(delays)*99/100].Milliseconds()), "address-p99-ms")
	b.ReportMetric(f.wakeForBurst().Seconds(), "burst-s")
	b.ReportMetric(cluster.PeakMegabytes(b, w.cmd.Process.Pid), "busy-MB")
}

func (f *fleet) startHeartbeats() {
	ctx, stop := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	for i, replica := range f.replicas[:f.awake()] {
		beating.Go(func() {
			for wait := heartbeatEvery * time.Duration(i) / time.Duration(f.awake()); ; wait = heartbeatEvery {
				select {
				case <-ctx.Done():
					return
				case now := <-time.After(wait):
					f.heartbeat(replica, now)
				}
			}
		})
	}
	f.t.Cleanup(func() { stop(); beating.Wait() })
}

// changes tells of those to a kind of the management namespace from now on.
func (f *fleet) changes(list client.ObjectList) watch.Interface {
	require.NoError(f.t,
		f.management.List(context.Background(), list, client.InNamespace(f.management.Namespace), client.Limit(1)))
	changes, err := f.management.Watch(context.Background(), list, &client.ListOptions{
		Namespace: f.management.Namespace, Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()},
	})
	require.NoError(f.t, err)
	return changes
}

// changeAddresses times one after another, from the Service to the config Secret.
// For an awake replica, the watcher also stops a pod while it deals with the next.
func (f *fleet) changeAddresses() (delays []time.Duration) {
	secrets := f.changes(&corev1.SecretList{})
	defer secrets.Stop()
	for i := range addressChanges {
		replica := f.replicas[i*len(f.replicas)/addressChanges]
		service, ip := cluster.Get[corev1.Service](f.target, replica+"-ssh"), fmt.Sprintf("2001:db8::%x:1", i+1)
		start := time.Now()
		require.NoError(f.t, f.setIngress(service, ip))
		for event := range secrets.ResultChan() {
			secret, ok := event.Object.(*corev1.Secret)
			if ok && bytes.Contains(secret.Data[contract.ConfigKey], []byte(ip)) {
				delays = append(delays, time.Since(start))
				break
			}
		}
		require.Len(f.t, delays, i+1, "the watch ended")
		time.Sleep(50 * time.Millisecond)
	}
	return delays
}

// wakeForBurst times from the first of many leases, for one pool whose awake replicas are
// all spoken for, until as many more replicas have been woken, and are held.
func (f *fleet) wakeForBurst() time.Duration {
	ask := func(prefix string) (jobs []func() error) {
		for i := range burst {
			jobs = append(jobs, func() error {
				name := fmt.Sprint(prefix, i)
				f.request(name, "")
				return cluster.EditStatus(f.management, cluster.Get[jumpstarter.Lease](f.management, name),
					func(lease *jumpstarter.Lease) {
						fake.SetCondition(&lease.Status.Conditions, "Pending", true)
					})
			})
		}
		return jobs
	}
	f.inParallel(ask("earlier-"))
	time.Sleep(aWhile)
	exporters, woken := f.changes(&jumpstarter.ExporterList{}), map[string]bool{}
	defer exporters.Stop()
	asleep := map[string]bool{}
	for _, e := range cluster.List[jumpstarter.ExporterList](f.management).Items {
		asleep[e.Name] = e.Annotations[contract.AnnotationHeld] == ""
	}
	start := time.Now()
	f.inParallel(ask("burst-"))
	for event := range exporters.ResultChan() {
		e := event.Object.(*jumpstarter.Exporter)
		if e.Annotations[contract.AnnotationHeld] != "" && asleep[e.Name] {
			if woken[e.Name] = true; len(woken) == burst {
				break
			}
		}
	}
	require.Len(f.t, woken, burst, "the watch ended")
	return time.Since(start)
}
