package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// mixedBoot takes the place of a revision in Lock.Booted when the disks have run another too.
const mixedBoot = "mixed"

// currentLock adds to the VM's lock what has happened since it was written.
func (d *decision) currentLock() contract.Lock {
	vm, lock := d.VM, d.VM.Lock
	// A pod that runs with no lock is an earlier release's, or has lost it. It is taken to have the VM
	// until it is gone.
	if !vm.HasLock && d.pod.Live() && lock.Lease == "" {
		lock.Lease = "unknown"
		if len(d.Leases) > 0 && !d.Exporter.Idle {
			lock.Lease = d.Leases[0]
		}
	}
	if lock.Lease != "" && !slices.Contains(d.Leases, lock.Lease) {
		lock.Ended = true
	}
	if lock.Ended && !d.pod.Live() {
		lock.Pod, lock.Lease, lock.Ended = "", "", false
	}
	// KubeVirt takes the spec as it is when it makes the instance, which may be long after the boot.
	if lock.Booted != "" && vm.Boot.Started != "" && vm.Boot.Started != lock.Booted {
		lock.Booted = mixedBoot
	}
	// In quarantine the VM is there to be worked on.
	if !vm.Running() || d.Quarantined {
		lock.Guest = ""
	}
	startedByHand := vm.Running() && lock.Guest == ""
	flashed := slices.ContainsFunc(vm.Disks, func(disk Disk) bool { return disk.Flashed && disk.Stored() })
	// A guest installs keys only at its first boot, so its disks are of no use once that pair is lost.
	rekeyed := lock.Key != "" && vm.Key != "" && lock.Key != vm.Key
	if used := startedByHand || flashed || rekeyed; used && lock.Dirty == "" {
		lock.Dirty = contract.ReasonUsed
	}
	if vm.Boot.Runs {
		lock.Doubted = false
	} else if vm.Boot.Stall != "" && lock.Lease != "" {
		lock.Doubted = true
	}
	return lock
}

// assumedLock stands in for one that cannot be read. The drivers may reach what the watcher cannot.
func (d *decision) assumedLock() contract.Lock {
	reachable := d.TargetUnreachable && d.Configured
	switch {
	case len(d.Leases) > 0:
		return contract.Lock{Pod: d.pod.UID, Lease: d.Leases[0]}
	case reachable && d.intent.awake() && d.Exporter.Leasable:
		return contract.Lock{Pod: d.pod.UID}
	}
	return contract.Lock{}
}

// held says that a lease has the VM.
func (d *decision) held() bool { return d.lock.Held() }

// vacant says that nobody has the VM or can take it, so that the watcher may touch it.
func (d *decision) vacant() bool {
	return d.VM != nil && d.VM.HasLock && d.lock.Pod == "" && d.lock.Lease == ""
}

// onOffer says that a lease could have the VM this moment, or as soon as the last has let go.
func (d *decision) onOffer() bool {
	return d.pod.Live() && d.lock.Pod == d.pod.UID && d.Exporter.Leasable
}

// staysOpen says whether the pod that the lock is open for may take another lease.
// Once a lock is closed, it is opened only for a new pod.
func (d *decision) staysOpen(need need) bool {
	switch pod := d.pod; {
	case need != offer, pod.Evicted:
		return false
	case !pod.Admitted:
		return d.lock.Pod == d.gated.UID
	case d.lock.Ended && d.lasted(prompt+d.AfterLeaseHook, "letting go", d.lock.Lease):
		return false
	case pod.Outdated:
		return pod.Usable && d.mayWaitForTurn()
	}
	return true
}

// staysNext says whether the lock may still be opened for the pod that waits for that.
func (d *decision) staysNext(need need) bool {
	switch pod := d.pod; {
	case need != prepare && need != offer, pod.Evicted:
		return false
	case !pod.Admitted:
		return d.lock.Next == d.gated.UID
	}
	return !d.pod.Outdated
}

// openFor offers the VM through a pod that has never had it.
func (d *decision) openFor(pod Pod) Step {
	lock := d.lock
	lock.Pod, lock.Next = pod.UID, ""
	if lock.Guest != "" {
		lock.Guest = contract.GuestOffered
	}
	return Step{Action: OpenLock, Lock: lock}
}

// writeLock stores what has changed in the lock.
func (d *decision) writeLock() Step {
	switch vm := d.VM; {
	case vm == nil:
	case !vm.HasLock:
		return d.makeLock()
	case d.lock.Dirty != vm.Lock.Dirty:
		return Step{Action: MarkDirty, Lock: d.lock}
	case d.lock != vm.Lock:
		return Step{Action: UpdateLock, Lock: d.lock}
	}
	return Step{}
}

func (d *decision) makeLock() Step {
	needed := d.intent.awake() || d.resetAsked() || d.lock != (contract.Lock{})
	if needed && !d.pod.Live() {
		return Step{Action: MakeLock, Lock: d.lock}
	}
	return Step{}
}

// markDirty has the VM's disks replaced.
func (d *decision) markDirty(why contract.Reason) Step {
	lock := d.lock
	lock.Dirty = why
	return Step{Action: MarkDirty, Lock: lock}
}

// closeQueue keeps Jumpstarter from assigning a lease to a pod that will not serve it. Safety
// does not rest on this: such a lease waits for the next pod. Only a new pod opens the queue again.
func (d *decision) closeQueue() Step {
	if d.Exporter.QueueOpen && (!d.pod.Live() || d.lock.Pod != d.pod.UID) {
		return Step{Action: CloseQueue}
	}
	return Step{}
}

// migrate waits for the pod, whose drivers may be an earlier release's too.
func (d *decision) migrate() Step {
	if d.VM != nil && d.VM.Earlier && !d.pod.Live() {
		return Step{Action: Migrate}
	}
	return Step{}
}

// ResetToken stands for a replica's disks as they are now, and changes with every use and
// reset. It is empty until a lease has let go of them, or nothing is known of them.
func ResetToken(r Replica) string { return newDecision(r, Memory{}, time.Time{}).resetToken() }

func (d *decision) resetToken() string {
	if d.VM == nil || d.lock.Lease != "" {
		return ""
	}
	return fmt.Sprintf("%s/%d/%s", d.VM.UID, d.lock.Epoch, d.lock.Dirty)
}

func (d *decision) resetAsked() bool {
	return d.lock.Dirty == contract.ReasonResetRequested || d.ResetRequest != "" && d.ResetRequest == d.resetToken()
}

// dropRequest is for one that has been accepted, or that would cover more than its author saw.
func (d *decision) dropRequest() Step {
	if d.VM != nil && d.ResetRequest != "" && d.ResetRequest != d.resetToken() {
		return Step{Action: DropResetRequest}
	}
	return Step{}
}
