//go:build e2e

package watcher_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/cluster"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/render/contract"
)

const (
	poolSize       = 1000
	awake          = 100
	addressChanges = 300
	heartbeatEvery = 10 * time.Second
)

// BenchmarkAddressChange times the way from a Service's new address to the config
// Secret. Every replica has three ports and a heartbeat, and the awake ones have a
// disk and a running pod too.
func BenchmarkAddressChange(b *testing.B) {
	l := startSite(b).newLab(b)
	l.commit("minReplicas: 1", fmt.Sprint("minReplicas: ", awake), "maxReplicas: 3", fmt.Sprint("maxReplicas: ", poolSize))
	l.createAll()
	watches := func() float64 {
		return total(b, l.target.Run("get", "--raw", "/metrics"), `apiserver_longrunning_requests.*scope="namespace".*verb="WATCH"`)
	}
	l.loadBalancer(b.Context())
	l.issueTokens(b.Context())
	others, first := watches(), l.watch()
	// The stand-ins poll, which at this size would leave the API servers no time.
	stop := l.play(l.kubeVirt, l.cdi, l.kubelet, l.reportOnline, func(context.Context) { time.Sleep(heartbeatEvery) })
	settle := func(w *process) {
		require.EventuallyWithT(b, func(c *assert.CollectT) {
			assert.EqualValues(c, awake, w.metric(c, `jumpset_replica_state.*"Available"`))
			assert.EqualValues(c, poolSize-awake, w.metric(c, `jumpset_replica_state.*"Standby"`))
		}, 25*time.Minute, 2*time.Second)
	}
	settle(first)
	stop()
	targetWatches, peak := watches()-others, first.peakMegabytes()

	// A second watcher has to read the whole pool at once.
	first.stop()
	w := l.watch()
	settle(w)
	l.startHeartbeats()
	time.Sleep(heartbeatEvery)
	before := w.metric(b, allRequests)
	time.Sleep(2 * heartbeatEvery)
	idleRequests, idleWrites := w.metric(b, allRequests)-before, w.metric(b, allWrites)

	var delays []time.Duration
	for b.Loop() {
		delays = append(delays, l.changeAddresses(len(delays))...)
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "p50-ms")
	b.ReportMetric(float64(delays[len(delays)*99/100].Milliseconds()), "p99-ms")
	b.ReportMetric(max(peak, w.peakMegabytes()), "peak-RSS-MB")
	b.ReportMetric(targetWatches, "target-watches")
	b.ReportMetric(idleRequests, "idle-requests")
	b.ReportMetric(idleWrites, "idle-writes")
}

// createAll is a first sync, without kubectl's one request at a time.
func (l *lab) createAll() {
	var group errgroup.Group
	group.SetLimit(8)
	for _, object := range l.render(render.All) {
		group.Go(func() error {
			live := &unstructured.Unstructured{}
			require.NoError(l.t, live.UnmarshalJSON(object.JSON))
			// As Argo CD's apply leaves it, which doubles an object's size.
			annotations := live.GetAnnotations()
			annotations[corev1.LastAppliedConfigAnnotation] = string(object.JSON)
			live.SetAnnotations(annotations)
			return l.side(object.Cluster).Create(context.Background(), live)
		})
	}
	require.NoError(l.t, group.Wait())
}

func (l *lab) startHeartbeats() {
	ctx, stop := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	for i := range poolSize {
		beating.Go(func() {
			for wait := heartbeatEvery * time.Duration(i) / poolSize; ; wait = heartbeatEvery {
				select {
				case <-ctx.Done():
					return
				case now := <-time.After(wait):
					l.heartbeat(contract.ReplicaName("pool", i), now)
				}
			}
		})
	}
	l.t.Cleanup(func() { stop(); beating.Wait() })
}

// changeAddresses times one change after another. For an awake replica, the
// watcher also replaces a pod while it deals with the next.
func (l *lab) changeAddresses(done int) (delays []time.Duration) {
	secrets := &corev1.SecretList{}
	require.NoError(l.t, l.management.List(context.Background(), secrets, client.InNamespace(l.management.Namespace), client.Limit(1)))
	changes, err := l.management.Watch(context.Background(), secrets, &client.ListOptions{
		Namespace: l.management.Namespace, Raw: &metav1.ListOptions{ResourceVersion: secrets.ResourceVersion},
	})
	require.NoError(l.t, err)
	defer changes.Stop()

	for i := done; i < done+addressChanges; i++ {
		service, ip := cluster.Get[corev1.Service](l.target, contract.ReplicaName("pool", i%poolSize)+"-ssh"), fmt.Sprintf("2001:db8::%x:1", i+1)
		start := time.Now()
		require.NoError(l.t, l.setIngress(service, ip))
		for event := range changes.ResultChan() {
			if secret, ok := event.Object.(*corev1.Secret); ok && bytes.Contains(secret.Data[contract.ConfigKey], []byte(ip)) {
				delays = append(delays, time.Since(start))
				break
			}
		}
		require.Len(l.t, delays, i-done+1, "the watch ended")
		time.Sleep(200 * time.Millisecond)
	}
	return delays
}

func (p *process) peakMegabytes() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	require.NoError(p.t, err)
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes float64
	_, err = fmt.Sscan(string(rest), &kibibytes)
	require.NoError(p.t, err)
	return kibibytes * 1024 / 1e6
}
