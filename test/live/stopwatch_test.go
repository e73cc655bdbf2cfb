//go:build live

package live_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

// This file measures the figures of docs/performance.md. It logs times, and asserts none.

const rounds = 7

// stopwatch sees both clusters through caches, so that it can look every few milliseconds.
type stopwatch struct {
	*lab
	local, remote node
}

func (l *lab) newStopwatch() stopwatch {
	return stopwatch{l, l.follow(l.management), l.follow(l.target)}
}

// when returns the time at which something is first seen.
func (s stopwatch) when(what string, seen func() bool) time.Time {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !seen(); time.Sleep(3 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), "waiting for %s", what)
	}
	return time.Now()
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

func (s stopwatch) guestIsReady(replica string) bool {
	instance := cached[kubevirtv1.VirtualMachineInstance](s.remote, s.target, replica)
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

func (s stopwatch) isReady(lease client.Object, replica string) bool {
	return cached[jumpstarter.Lease](s.local, s.management, lease.GetName()).Active() &&
		s.exporter(replica).Status.ExporterStatus == "LeaseReady" && s.guestIsReady(replica)
}

func spread(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("%.2f s (%.2f to %.2f)",
		times[len(times)/2].Seconds(), times[0].Seconds(), times[len(times)-1].Seconds())
}

func aWarmLeaseIsQuick(l *lab) {
	l.newWarmPool("quick")
	l.newWarmPool("always-on", "  minReplicas:", "  recycleStrategy: InPlaceReuse\n  minReplicas:")
	s, times := l.newStopwatch(), map[string][]time.Duration{}
	for range rounds {
		for _, set := range []string{"quick", "always-on"} {
			l.awaitState("quick-0", contract.StateAvailable)
			s.when("an idle exporter", func() bool {
				return s.exporter(set+"-0").Status.ExporterStatus == "Available" && s.guestIsReady(set+"-0")
			})
			time.Sleep(2 * time.Second)
			began, lease := time.Now(), s.request(set)
			times[set] = append(times[set],
				s.when("the lease", func() bool { return s.isReady(lease, set+"-0") }).Sub(began))
			l.awaitState(set+"-0", contract.StateLeased)
			s.release(lease)
			s.when("its end", func() bool {
				return s.exporter(set + "-0").Annotations[contract.AnnotationState] != string(contract.StateLeased)
			})
		}
	}
	l.t.Log("from a new Lease to its being ready: warm", spread(times["quick"]),
		"always on", spread(times["always-on"]))
}

func turnaround(l *lab) {
	l.newWarmPool("turn")
	s := l.newStopwatch()
	lease := s.turnRound("turn", s.request("turn"))
	// It takes no part, but compares its Applications after each write, on the same cores.
	l.t.Log("with Argo CD's controller paused:")
	require.NoError(l.t, syscall.Kill(l.argoCD.pid, syscall.SIGSTOP))
	defer func() { assert.NoError(l.t, syscall.Kill(l.argoCD.pid, syscall.SIGCONT)) }()
	s.release(s.turnRound("turn", lease))
}

// turnRound hands a pool of one from lease to lease, and returns the last.
func (s stopwatch) turnRound(set string, lease client.Object) client.Object {
	l, replica, times := s.lab, set+"-0", map[string][]time.Duration{}
	disk := func() *cdiv1.DataVolume { return cached[cdiv1.DataVolume](s.remote, l.target, replica+"-root") }
	for range rounds {
		s.when("the lease", func() bool { return s.isReady(lease, replica) })
		next, used := s.request(set), disk().UID
		time.Sleep(3 * time.Second)
		s.release(lease)
		last := s.when("its end", func() bool {
			return cached[jumpstarter.Lease](s.local, l.management, lease.GetName()).Status.Ended
		})
		spent := map[string]time.Duration{}
		until := func(part string, seen func() bool) {
			at := s.when(part, seen)
			spent[part], last = spent[part]+at.Sub(last), at
		}
		switchedOn := func() bool {
			vm := cached[kubevirtv1.VirtualMachine](s.remote, l.target, replica)
			if requests := vm.Status.StateChangeRequests; len(requests) > 0 {
				return requests[0].Action == kubevirtv1.StartRequest
			}
			instance := cached[kubevirtv1.VirtualMachineInstance](s.remote, l.target, replica)
			return instance.UID != "" && instance.DeletionTimestamp == nil
		}
		until("jumpset: until the halt", func() bool { return !switchedOn() })
		until("jumpset: the guest's stop", func() bool {
			return cached[kubevirtv1.VirtualMachineInstance](s.remote, l.target, replica).UID == ""
		})
		until("jumpset: the disk's deletion", func() bool { return disk().UID != used })
		until("jumpset: between the parts", func() bool { return disk().UID != "" })
		until("the clone", func() bool { return disk().Status.Phase == cdiv1.Succeeded || switchedOn() })
		until("jumpset: between the parts", switchedOn)
		until("the boot", func() bool { return s.guestIsReady(replica) })
		until("jumpset: between the parts", func() bool {
			pods := all[corev1.PodList](s.local, client.MatchingLabels{contract.LabelExporter: replica}).Items
			return slices.ContainsFunc(pods, func(p corev1.Pod) bool { return len(p.Spec.SchedulingGates) == 0 })
		})
		until("the exporter's start", func() bool {
			return len(s.exporter(replica).Status.Devices) > 0 || s.isReady(next, replica)
		})
		until("jumpset: until the next lease", func() bool {
			return cached[jumpstarter.Lease](s.local, l.management, next.GetName()).Active()
		})
		var own time.Duration
		for part, d := range spent {
			if times[part] = append(times[part], d); strings.HasPrefix(part, "jumpset") {
				own += d
			}
		}
		times["jumpset: in all"], lease = append(times["jumpset: in all"], own), next
	}
	for _, part := range slices.Sorted(maps.Keys(times)) {
		l.t.Log(part, spread(times[part]))
	}
	return lease
}

func aRolloutKeepsTheMinimum(l *lab) {
	p := l.newWarmPool("roll", "minReplicas: 1", "minAvailableReplicas: 4", "maxReplicas: 1", "maxReplicas: 20")
	s, ofPool := l.newStopwatch(), client.MatchingLabels{contract.LabelSet: "roll"}
	available := func() (names []string) {
		for _, e := range all[jumpstarter.ExporterList](s.local, ofPool).Items {
			if e.Annotations[contract.AnnotationState] == string(contract.StateAvailable) &&
				len(e.Status.Devices) > 0 && s.guestIsReady(e.Name) {
				names = append(names, e.Name)
			}
		}
		return names
	}
	// Which are woken depends on the order in which the first sync made them.
	var awake []string
	s.when("four to be available", func() bool { awake = available(); return len(awake) >= 4 })

	p.change("pool.yaml", "first.img", "next.img")
	p.push()
	began, fewest := time.Now(), 4
	onOldImage := func(replica string) bool {
		return !slices.Contains(l.storage.append(l.storage.volumeOf(l.target.Namespace, replica+"-root")), "next.img")
	}
	for _, replica := range awake {
		s.when("a replica to move", func() bool {
			now := available()
			fewest = min(fewest, len(now))
			return slices.Contains(now, replica) && !onOldImage(replica)
		})
	}
	l.t.Log("from the push to the last replica:", time.Since(began).Round(time.Second),
		"with at least", fewest, "available")
	assert.Equal(l.t, 4, fewest)
}
