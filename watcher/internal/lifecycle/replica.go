// Package lifecycle is what the watcher decides: pure functions from what was observed to
// the one thing to do next. It knows nothing of API servers, and of no clock but the
// watcher's. Start at Decide; docs/contributing/architecture.md draws its two state machines.
package lifecycle

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
)

// Replica is what is known of one replica at one moment.
type Replica struct {
	Name string

	// From Git.
	Listing     Listing
	Quarantined bool
	// DisksAtPowerOn leaves the making of disks to KubeVirt.
	DisksAtPowerOn bool
	// AfterLeaseHook is how long that hook may run, or 0 if there is none.
	AfterLeaseHook time.Duration

	// Wish is from Scale, and ResetRequest is the ResetToken that a person has asked to reset.
	Wish         Wish
	ResetRequest string
	Holds        Holds

	// Leases are the names of those that are assigned to it and have not ended. Jumpstarter can assign two.
	Leases   []string
	Exporter Exporter

	// ScaledUp says that the Deployment asks for a pod, and PodProblem is why it cannot create one.
	ScaledUp   bool
	Pods       []Pod
	PodProblem Problem
	// Configured says that a pod would find a config, current or not, that has it take the lock.
	Configured bool
	// Obstacle is why no new lease should begin: no VM, no token, no address.
	Obstacle Problem

	// VM is nil when it is absent or somebody else's, or the target is unreachable.
	VM                *VM
	TargetUnreachable bool
}

// Listing is what a replica's pool says of it.
type Listing int

// The listings.
const (
	Listed Listing = iota
	NotListed
	// Suspended is listed, by a pool that is to serve no lease.
	Suspended
	// PoolMissing may mean that the pool is late, or that it has left Git.
	PoolMissing
	// Unreadable was rendered in a way that this watcher cannot act on. Obstacle says how.
	Unreadable
)

// Holds is how far a replica's objects are kept from pruning.
type Holds struct {
	// Some of the objects that it names are held, and Lacking says that some are not.
	Some, Lacking bool
	// Management is Some, for the management cluster alone.
	Management bool
	// Leftovers says that it holds objects which it no longer names.
	Leftovers bool
}

// Exporter is Jumpstarter's view of a replica, which outlives a killed pod.
type Exporter struct {
	// QueueOpen says that it has devices, without which it is assigned no lease.
	QueueOpen bool
	// Online says that a heartbeat came in the last minute.
	Online bool
	// Leasable is Jumpstarter's own conclusion from those two, a moment later.
	Leasable bool
	// Idle says that the exporter reports no lease.
	Idle bool
	// Outage is why Jumpstarter does not answer. It is asked only about a replica that is Silent.
	Outage Problem
}

// Silent says that an exporter has ended, or runs and cannot be leased.
func (r Replica) Silent() bool {
	return slices.ContainsFunc(r.Pods, func(pod Pod) bool {
		return !pod.Evicted && (pod.Exited || pod.Started && !r.Exporter.Online)
	})
}

// Pod is an exporter pod.
type Pod struct {
	Name string
	UID  types.UID
	// Admitted says that its scheduling gate is lifted.
	Admitted bool
	// Outdated says that it was admitted with another config than today's.
	Outdated bool
	// Usable says that, if so, its credentials and addresses still hold.
	Usable bool
	// Started and Exited are about its exporter, which runs once.
	Started, Exited bool
	// End is how that has exited, with its last lines.
	End string
	// Evicted says that it has been told to stop. A kubelet heeds only the first delete.
	Evicted bool
	// NodeLost says that its node has stopped reporting.
	NodeLost bool
	// Problem is why it cannot start.
	Problem Problem
}

// Live says that the pod's exporter runs or is about to.
func (p Pod) Live() bool { return p.Admitted && !p.Exited }

// VM is a replica's own virtual machine.
type VM struct {
	UID types.UID
	// Generation changes with its spec.
	Generation int64
	// Reuse is InPlaceReuse, and Retain the reclaim policy of that name.
	Reuse, Retain bool
	// Earlier says that it is still as an earlier release has left it.
	Earlier bool

	// Lock is the stored one if HasLock, and else what the first should say.
	Lock    contract.Lock
	HasLock bool

	// On says that it runs or is going to. Instance is its VMI, if it has one.
	On       bool
	Instance types.UID
	// Finished says that the instance has ended by itself.
	Finished bool
	// ShuttingDown is how long the guest has been given for that, if it has been told to.
	ShuttingDown time.Duration
	Boot         Boot
	// Key is a hash of the lease key that its guest would install, if there is one.
	Key string

	Disks []Disk
	// WritesToOthers says that it attaches a PVC which no reset deletes.
	WritesToOthers bool
	// Selected says that leases choose it for its image, so no older one will do.
	Selected bool
	// Problem is why it could not start, apart from its own disks.
	Problem Problem
}

// Disposable says that the VM's disks hold nothing that is meant to last.
func (vm *VM) Disposable() bool {
	return !vm.Reuse && !vm.Retain && vm.Lock.Dirty != contract.ReasonUnknownPast
}

// Running says that the VM has an instance, or is about to.
func (vm *VM) Running() bool { return vm.On || vm.Instance != "" }

// HasDisks says that some disk of its own exists.
func (vm *VM) HasDisks() bool { return slices.ContainsFunc(vm.Disks, Disk.Stored) }

// Boot is what a VM's powerOn asks for, and how far its guest is.
type Boot struct {
	// Revision stands for all that the guest takes in. It is empty without powerOn.
	Revision string
	Timeout  time.Duration
	// Started is the Revision that its instance was made from, if any.
	Started string
	// Runs says that the guest does, and Ready that it passes any readiness probe too.
	Runs, Ready bool
	// Stall is why KubeVirt cannot start one that is switched on, if it says.
	Stall string
	// Trouble is all that is known of one that is not Ready.
	Trouble string
}

// Disk is a disk that a VM should have, or has.
type Disk struct {
	Name string
	// Wanted says that the VM has a template for it.
	Wanted bool
	// Volume and Claim say that its DataVolume and its PVC exist.
	Volume, Claim bool
	Deleting      bool
	// Foreign says that what bears its name is not provably the replica's.
	Foreign bool
	// Flashed says that it was not made from a template.
	Flashed bool
	// Outdated says that it was made from another template than today's.
	Outdated bool
	// Ready says that a VM can start on it.
	Ready bool
	// Filled says that its clone or import has finished, and Unfilled that it
	// certainly never has. A restored disk can be neither.
	Filled, Unfilled bool
	// Stranded says that it is an unfilled clone of an image that has gone or fails.
	Stranded bool
	// Progress changes while it, or the image that it waits for, is being filled.
	Progress string
	// Problem is why it does not become Ready.
	Problem string
	Source  Source
}

// Stored says that the disk exists and is the replica's own.
func (d Disk) Stored() bool { return (d.Volume || d.Claim) && !d.Foreign }

// Source is what a disk's template fills it from.
type Source struct {
	// Pending names the image that has yet to import.
	Pending string
	// Problem is why that import fails.
	Problem string
	// Baking is how long its builder may run, if it has one.
	Baking time.Duration
	// Fallback names the image that served this disk before Pending.
	Fallback string
	// Proven says that a disk can be made from it. That of a URL is known only
	// once some replica has done so.
	Proven bool
}
