// Package lifecycle is the pool's state machine: pure functions from what was
// observed to the one thing to do next. It knows nothing of API servers,
// addresses or the clock. Start at Decide.
package lifecycle

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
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

	// From the watcher's own annotations.
	Wish         Wish
	Reported     Status
	Exits        Exits
	ResetRequest ResetRequest
	Holds        Holds

	// From Jumpstarter. Leases are those assigned to it, ended ones too, oldest first.
	Leases   []Lease
	Exporter Exporter

	// ScaledUp says that the Deployment asks for a pod, and PodProblem is why it cannot create one.
	ScaledUp   bool
	Pods       []Pod
	PodProblem Problem
	// ConfigExists says that the config Secret does, current or not.
	ConfigExists bool
	// Obstacle is why no new pod can start: no VM, no token, no address.
	Obstacle Problem

	// VM is nil when it is absent or somebody else's, or the target is unreachable.
	VM                *VM
	TargetUnreachable bool

	// WatchedSince is when the watcher last began to see the management cluster.
	WatchedSince time.Time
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
	// NamesNoPool was rendered by the first release, and cannot be seen to leave Git.
	NamesNoPool
)

// poolPatience is how long a missing pool is taken to be late.
const poolPatience = 2 * time.Minute

func (l Listing) leftGit(wish Wish, now time.Time) bool {
	since := wish.PoolMissingSince
	return l == NotListed || l == PoolMissing && !since.IsZero() && now.Sub(since) >= poolPatience
}

// Holds is how far a replica's objects are kept from pruning.
type Holds struct {
	// Some of the objects that it names are held, and Lacking says that some are not.
	Some, Lacking bool
	// Management is Some, for the management cluster alone.
	Management bool
	// Leftovers says that it holds objects which it no longer names.
	Leftovers bool
}

// Lease is a lease that Jumpstarter has assigned.
type Lease struct {
	UID types.UID
	// Began is in Unix seconds, by Jumpstarter's clock.
	Began int64
	Ended bool
}

// Exporter is Jumpstarter's view of a replica, which outlives a killed pod.
type Exporter struct {
	// QueueOpen says that it has devices, without which it is assigned no lease.
	QueueOpen bool
	// Registered is Jumpstarter's own conclusion from that, a moment later.
	Registered bool
	// Online says that a heartbeat came in the last minute.
	Online        bool
	OnlineChanged time.Time
	// Idle says that the exporter reports no lease.
	Idle bool
	// Busy says that it reports a lease, or a hook around one.
	Busy bool
	// Outage is why Jumpstarter does not answer. It costs a request, so it is
	// asked only once an exporter has ended or gone silent.
	Outage func() Problem
}

// Mode is what a pod was admitted to do.
type Mode string

// The modes. They are stored on pods.
const (
	// ServeOne starts on a clean VM, and exits after its first lease.
	ServeOne Mode = "one"
	// Resume carries on with the lease that has used the VM.
	Resume Mode = "resume"
	// ServeMany is for InPlaceReuse.
	ServeMany Mode = "many"
)

// Pod is an exporter pod.
type Pod struct {
	Name string
	UID  types.UID
	// Admitted says that its scheduling gate is lifted.
	Admitted bool
	Mode     Mode
	// Outdated says that it was admitted with another config than today's.
	Outdated bool
	// Usable says that, if so, its credentials and addresses still hold.
	Usable bool
	// Closed says that it is to be given no further lease. ClosedFor is the one
	// that it had then, if any, which shows use when the Lease has been deleted.
	Closed    bool
	ClosedFor types.UID
	// Started and Exited are zero until its exporter has.
	Started, Exited time.Time
	// End is how it has exited, with its last lines.
	End string
	// Evicted is when it was told to stop, and Killed says that it got no time for that.
	// A kubelet heeds only the first delete, so one that is evicted cannot be killed.
	Evicted time.Time
	Killed  bool
	// NodeLost says that its node has stopped reporting.
	NodeLost bool
	// Problem is why it cannot start.
	Problem Problem
}

// live says that the pod's exporter runs or is about to.
func (p Pod) live() bool { return p.Admitted && p.Exited.IsZero() }

func (p Pod) evicted() bool { return !p.Evicted.IsZero() }

// VM is a replica's own virtual machine.
type VM struct {
	UID types.UID
	// Reuse is InPlaceReuse, and Retain the reclaim policy of that name.
	Reuse, Retain bool
	// Manual is false until one that an earlier release rendered has been migrated.
	Manual bool
	// On says that it runs or is going to. Instance is its VMI, if it has one.
	On       bool
	Instance types.UID
	// Finished says that the instance has ended by itself, and ShuttingDown that
	// it has been told to, with time for that.
	Finished, ShuttingDown bool
	// WritesToOthers says that it attaches a PVC which no reset deletes.
	WritesToOthers bool
	Boot           Boot
	// Selected says that leases choose it for its image, so no older one will do.
	Selected bool
	Record   Record
	Disks    []Disk
	// Problem is why it could not start, apart from its own disks.
	Problem Problem
}

// Disposable says that the VM's disks hold nothing that is meant to last.
func (vm *VM) Disposable() bool { return !vm.Reuse && !vm.Retain && !vm.Record.UnknownPast }

func (vm *VM) running() bool { return vm.On || vm.Instance != "" }

// spent says that it may serve no further lease as it is.
func (vm *VM) spent() bool { return vm.Record.Used && !vm.Reuse }

func (vm *VM) hasDisks() bool { return slices.ContainsFunc(vm.Disks, Disk.Stored) }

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
	// From is the PVC that it is a clone of.
	From string
	// Ready says that a VM can start on it.
	Ready bool
	// Filled says that its clone or import has finished, and Unfilled that it
	// certainly never has. A restored disk can be neither.
	Filled, Unfilled bool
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
	// Fallback names the image that served this disk before Pending.
	Fallback string
	// Proven says that a disk can be made from it. That of a URL is known only
	// once some replica has done so.
	Proven bool
}
