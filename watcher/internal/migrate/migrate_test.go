package migrate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/migrate"
)

func lease(name string, began int64, ended bool) *jumpstarter.Lease {
	l := &jumpstarter.Lease{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-" + name)}}
	l.Status = jumpstarter.LeaseStatus{Ended: ended, BeginTime: metav1.Unix(began, 0)}
	l.Status.ExporterRef.Name = "pool-0"
	return l
}

func TestARecordBecomesALock(t *testing.T) {
	type leases = []*jumpstarter.Lease
	const settled = `"settled": {"began": 100, "leases": "uid-listed"}`
	for name, c := range map[string]struct {
		record, strategy, closed string
		leases                   leases
		want                     contract.Lock
	}{
		"clean": {
			record: `{"vm": "vm", "epoch": 4, ` + settled + `}`,
			leases: leases{lease("older", 99, true), lease("listed", 100, true)}, want: contract.Lock{Epoch: 5},
		},
		"warm": {
			record: `{"booted": "abc", "bootedAt": 1}`, want: contract.Lock{Epoch: 1, Booted: "abc", Guest: "booting"},
		},
		"in mid-lease, in the first format": {
			record: `{"generation": 3, "used": true, "lease": "uid-b"}`,
			leases: leases{lease("a", 1, false), lease("b", 2, false)}, want: contract.Lock{Epoch: 1, Dirty: "Used", Lease: "b"},
		},
		"a lease has begun unseen": {
			record: `{}`, leases: leases{lease("a", 1, false)}, want: contract.Lock{Epoch: 1, Dirty: "Used", Lease: "a"},
		},
		"one has passed unseen, and the next waits": {
			record: `{` + settled + `}`, leases: leases{lease("a", 100, true), lease("b", 101, false)},
			want: contract.Lock{Epoch: 1, Dirty: "Used"},
		},
		"the next waits for the reset": {
			record: `{"used": true, "lease": "uid-a"}`, leases: leases{lease("b", 1, false)},
			want: contract.Lock{Epoch: 1, Dirty: "Used", Lease: "uid-a"},
		},
		"or has the VM if that is reused": {
			record: `{"used": true, "lease": "uid-a"}`, strategy: "InPlaceReuse", leases: leases{lease("b", 1, false)},
			want: contract.Lock{Epoch: 1, Dirty: "Used", Lease: "b"},
		},
		"only its pod shows the lease": {record: `{}`, closed: "uid-a", want: contract.Lock{Epoch: 1, Dirty: "Used"}},
		"an idle pod shows none":       {record: `{}`, closed: "idle", want: contract.Lock{Epoch: 1}},
		"an unknown past": {
			record: `{"used": true, "unknownPast": true}`, want: contract.Lock{Epoch: 1, Dirty: "UnknownPast"},
		},
		"a reset is under way": {record: `{"used": true, "asked": true}`, want: contract.Lock{Epoch: 1, Dirty: "ResetRequested"}},
		"a copy":               {record: `{"vm": "the original"}`},
		"none":                 {},
	} {
		vm := &kubevirtv1.VirtualMachine{ObjectMeta: metav1.ObjectMeta{UID: "vm", Annotations: map[string]string{
			contract.Group + "/record": c.record, contract.AnnotationRecycleStrategy: c.strategy,
		}}}
		pod := &corev1.Pod{}
		pod.Annotations = map[string]string{contract.Group + "/closed": c.closed}
		lock, ok := migrate.Lock(vm, []*corev1.Pod{pod}, func() []*jumpstarter.Lease { return c.leases })
		assert.Equal(t, c.want, lock, name)
		assert.Equal(t, c.want.Epoch > 0, ok, name)
	}
}
