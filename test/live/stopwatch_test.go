//go:build live

package live_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

// stopwatch sees both clusters through caches, so that it can look every few milliseconds.
type stopwatch struct {
	*lab
	local, remote node
}

func (l *lab) newStopwatch() stopwatch {
	return stopwatch{l, l.follow(l.management), l.follow(l.target)}
}

// when returns as soon as something is seen.
func (s stopwatch) when(what string, seen func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !seen(); time.Sleep(3 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), "waiting for %s", what)
	}
}

// cached is empty if there is no such object.
func cached[T any, P interface {
	*T
	client.Object
}](n node, side cluster.Side, name string) P {
	object := P(new(T))
	_ = n.Get(n.ctx, client.ObjectKey{Namespace: side.Namespace, Name: name}, object)
	return object
}

func (s stopwatch) exporter(replica string) *jumpstarter.Exporter {
	return cached[jumpstarter.Exporter](s.local, s.management, replica)
}

func (s stopwatch) instance(vm string) *kubevirtv1.VirtualMachineInstance {
	return cached[kubevirtv1.VirtualMachineInstance](s.remote, s.target, vm)
}

func (s stopwatch) volume(name string) *cdiv1.DataVolume {
	return cached[cdiv1.DataVolume](s.remote, s.target, name)
}

func (s stopwatch) isStopping(vm string) bool {
	asked := cached[kubevirtv1.VirtualMachine](s.remote, s.target, vm).Status.StateChangeRequests
	return len(asked) > 0 || !s.guestIsReady(vm)
}

func (s stopwatch) guestIsReady(replica string) bool {
	instance := s.instance(replica)
	return instance.DeletionTimestamp == nil &&
		slices.ContainsFunc(instance.Status.Conditions, func(c kubevirtv1.VirtualMachineInstanceCondition) bool {
			return c.Type == kubevirtv1.VirtualMachineInstanceReady && c.Status == corev1.ConditionTrue
		})
}

// request makes a Lease as Jumpstarter's API would, since `jmp` takes seconds to start.
func (s stopwatch) request(set string) client.Object {
	lease := &unstructured.Unstructured{}
	require.NoError(s.t,
		lease.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "jumpstarter.dev/v1alpha1", "kind": "Lease",
		"metadata": {"generateName": "timed-", "namespace": %q},
		"spec": {"clientRef": {"name": "alice"}, "duration": "1h", "selector": {"matchLabels": {"pool": %q}}}}`,
			s.management.Namespace, set)))
	create(s.management, lease)
	return lease
}

func (s stopwatch) release(lease client.Object) {
	require.NoError(s.t, s.management.Patch(s.t.Context(), lease,
		client.RawPatch(types.MergePatchType, []byte(`{"spec": {"release": true}}`))))
}

func (s stopwatch) isAssigned(lease client.Object) bool {
	return cached[jumpstarter.Lease](s.local, s.management, lease.GetName()).Active()
}

// figures are series of measurements, in the order in which they began.
type figures struct {
	names  []string
	series map[string][]float64
}

func (f *figures) add(name string, value float64) {
	if f.series == nil {
		f.series = map[string][]float64{}
	}
	if f.series[name] == nil {
		f.names = append(f.names, name)
	}
	f.series[name] = append(f.series[name], value)
}

// since adds the seconds from some time until now.
func (f *figures) since(name string, began time.Time) { f.add(name, time.Since(began).Seconds()) }

// laps returns a function that adds the seconds since it was last called, under a heading.
func (f *figures) laps(heading string, last time.Time) func(part string) {
	return func(part string) {
		f.since(heading+": "+part, last)
		last = time.Now()
	}
}

// compare adds by how much some series exceed another in each round, since a host's speed drifts between rounds.
func (f *figures) compare(base string, names ...string) {
	for _, name := range names {
		for round, value := range f.series[name] {
			f.add(name+" less "+base, value-f.series[base][round])
		}
	}
}

func (f *figures) log(t testing.TB) {
	t.Helper()
	var table strings.Builder
	for _, name := range f.names {
		values := slices.Sorted(slices.Values(f.series[name]))
		fmt.Fprintf(&table, "\n%7.2f (%.2f to %.2f)  %s", values[len(values)/2], values[0], values[len(values)-1], name)
	}
	t.Log("medians, in seconds unless they say otherwise:" + table.String())
}
