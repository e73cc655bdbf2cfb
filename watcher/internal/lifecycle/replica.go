// Package lifecycle is the pool's state machine: pure functions from what was
// observed to the one thing to do next. It knows nothing of API servers,
// addresses or the clock.
package lifecycle

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Replica is what is known of one replica at one moment.
type Replica struct {
	Name string
	// Awake is Scale's wish.
	Awake       bool
	Quarantined bool
	// LateDisks leaves the making of disks to power-on.
	LateDisks bool
	// Obstacle is why no new pod can start: no VM, no token, no address.
	Obstacle Problem
	// Published says that the config Secret exists, current or not.
	Published bool
	// Registered and Online are Jumpstarter's view, which outlives a killed pod.
	Registered, Online bool
	// Outage, if set, is asked why Jumpstarter cannot be reached, once an exporter has failed to.
	Outage func() string
	// OnlineChanged is when that view last changed.
	OnlineChanged time.Time
	Notes         Notes

	// Lease is the lease that is assigned and has not ended.
	Lease types.UID
	// Ended marks the newest lease that was assigned and has ended.
	Ended Bookmark

	// Scaled says that the Deployment asks for a pod.
	Scaled bool
	Pods   []Pod
	// PodProblem is why the Deployment cannot create one.
	PodProblem string

	// VM is nil when it is absent, somebody else's, or Blind.
	VM *VM
	// Blind says that the target cannot be read.
	Blind bool

	// Held and Exposed say that some object has a hold, and that some lacks one.
	Held, Exposed bool
}

// Problem is a cause with its remedy. The zero value is no problem.
type Problem struct {
	Cause string
	// Fault says that it will not go away without a person.
	Fault bool
}

// Notes are what is kept on the Exporter, because it concerns no VM's data.
type Notes struct {
	// Ticket asks for a reset.
	Ticket string
	// Exits counts the exporters in a row that ended with no lease ending.
	Exits int
	// LastExit is the pod that Exits counted last.
	LastExit types.UID
}

// Pod is an exporter pod.
type Pod struct {
	Name string
	UID  types.UID
	// Admitted says that its scheduling gate is lifted.
	Admitted bool
	// Outdated says that it was admitted with another config than today's.
	Outdated bool
	// Started and Exited are zero until its exporter has.
	Started, Exited time.Time
	// Deleted is when it was told to stop.
	Deleted time.Time
	// Hurried says that it has only ShortGrace to do so.
	Hurried bool
	// Problem is why it cannot start.
	Problem string
}

// live says that the pod's exporter runs or is about to.
func (p Pod) live() bool { return p.Admitted && p.Exited.IsZero() }

// VM is a replica's own virtual machine.
type VM struct {
	UID        types.UID
	Generation int64
	// Reuse is InPlaceReuse, and Retain the reclaim policy of that name.
	Reuse, Retain bool
	// On is any run strategy but Halted; Instance says that a VMI exists.
	On, Instance bool
	Record       Record
	Disks        []Disk
	// Problem is why it could not start, apart from its own disks.
	Problem Problem
}

// Disposable says that the VM's disks hold nothing that is meant to last.
func (vm *VM) Disposable() bool { return !vm.Reuse && !vm.Retain }

// hasData says that some storage of the VM's own exists.
func (vm *VM) hasData() bool { return slices.ContainsFunc(vm.Disks, Disk.Stored) }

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
