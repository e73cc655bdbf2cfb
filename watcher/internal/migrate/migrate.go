// Package migrate reads what earlier releases have stored, and says what that is in today's
// contract. No other part of the watcher knows of them.
package migrate

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

const (
	// annotationRecord on a VM holds a record.
	annotationRecord = contract.Group + "/record"
	// annotationClosed on a pod is the UID of its last lease, or else "idle".
	annotationClosed = contract.Group + "/closed"
)

// record is what a VM had in place of a lock. No exporter wrote it, so it may be behind the Leases.
type record struct {
	// VM is empty in the first format.
	VM          types.UID `json:"vm"`
	Used        bool      `json:"used"`
	UnknownPast bool      `json:"unknownPast"`
	Asked       bool      `json:"asked"`
	Lease       types.UID `json:"lease"`
	Booted      string    `json:"booted"`
	BootedAt    int64     `json:"bootedAt"`
	Epoch       int       `json:"epoch"`
	// Settled are the ended leases that Used accounts for: all that began before a time, and some more.
	Settled struct {
		Before int64  `json:"began"`
		UIDs   string `json:"leases"`
	} `json:"settled"`
}

func (r record) settles(lease *jumpstarter.Lease) bool {
	listed := slices.Contains(strings.Fields(r.Settled.UIDs), string(lease.UID))
	return lease.Status.Ended && (listed || lease.Status.BeginTime.Unix() < r.Settled.Before)
}

// Lock returns the first lock of a VM that has a record of its own. Only then does it
// ask for all the replica's leases, ended ones too.
func Lock(vm *kubevirtv1.VirtualMachine, pods []*corev1.Pod, leases func() []*jumpstarter.Lease) (contract.Lock, bool) {
	var r record
	if json.Unmarshal([]byte(vm.Annotations[annotationRecord]), &r) != nil || r.VM != "" && r.VM != vm.UID {
		return contract.Lock{}, false
	}
	lock := contract.Lock{Epoch: r.Epoch + 1, Booted: r.Booted}
	if r.BootedAt != 0 {
		lock.Guest = contract.GuestBooting
	}
	// Unless that lease is still among the active ones, this reads as one that has ended.
	lock.Lease = string(r.Lease)
	unsettled := slices.DeleteFunc(slices.Clone(leases()), r.settles)
	reused := vm.Annotations[contract.AnnotationRecycleStrategy] == string(contract.InPlaceReuse)
	mayHaveIt := reused || !r.Used && len(unsettled) == 1
	recorded := func(l *jumpstarter.Lease) bool { return l.Active() && l.UID == r.Lease }
	if i := slices.IndexFunc(unsettled, recorded); i >= 0 {
		lock.Lease = unsettled[i].Name
	} else if i := slices.IndexFunc(unsettled, (*jumpstarter.Lease).Active); i >= 0 && mayHaveIt {
		lock.Lease = unsettled[i].Name
	}
	switch {
	case r.Asked:
		lock.Dirty, lock.Lease = contract.ReasonResetRequested, ""
	case r.UnknownPast:
		lock.Dirty = contract.ReasonUnknownPast
	case r.Used, len(unsettled) > 0, slices.ContainsFunc(pods, hadLease):
		lock.Dirty = contract.ReasonUsed
	}
	return lock, true
}

func hadLease(pod *corev1.Pod) bool {
	return !slices.Contains([]string{"", "idle"}, pod.Annotations[annotationClosed])
}

// Needed says whether a VM has a record, or its power in its spec. KubeVirt's start would turn Halted into Always.
func Needed(vm *kubevirtv1.VirtualMachine) bool {
	return vm.Annotations[annotationRecord] != "" || !(kube.Machine{VM: vm}).Manual()
}

// VM leaves a VM running or not, as it is. Its lock must have been stored.
func VM(ctx context.Context, cluster kube.Cluster, vm *kubevirtv1.VirtualMachine) error {
	return kube.Patch(ctx, cluster, vm, func(vm *kubevirtv1.VirtualMachine) {
		delete(vm.Annotations, annotationRecord)
		vm.Spec.RunStrategy = new(kubevirtv1.RunStrategyManual)
		vm.Spec.Running = nil //nolint:staticcheck // a hand-written VM may have it, and it excludes the other
	})
}

// BootRevision keeps a guest current that was booted before VMs had boot inputs.
func BootRevision(vm *kubevirtv1.VirtualMachine, lock contract.Lock, revision string) string {
	if lock.Booted == vm.Annotations[contract.AnnotationBoot] {
		return lock.Booted
	}
	return revision
}

// Exporter drops the annotations that held what the watcher now keeps in memory.
func Exporter(exporter metav1.Object) {
	for _, key := range []string{
		"awake", "surplus-since", "pool-missing-since", "turn", "rollout-stopped-by",
		"reason-since", "last-available", "reset-requested", "exits", "last-exit",
	} {
		contract.Annotate(exporter, contract.Group+"/"+key, "")
	}
}

// TakesNoLock says that a replica was rendered for exporters that would serve a lease without its VM's lock.
func TakesNoLock(replica *contract.Replica) bool {
	_, takes := replica.Drivers[contract.LeaseDriver]
	return !takes
}

// WasFlashed says that a DataVolume with no label and no owner is the root disk that a lease left behind.
func WasFlashed(volume *cdiv1.DataVolume, vm *kubevirtv1.VirtualMachine) bool {
	return volume.Name == contract.DiskName(vm.Name, contract.RootDisk) &&
		!volume.CreationTimestamp.Before(&vm.CreationTimestamp)
}
