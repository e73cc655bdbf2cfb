package lifecycle

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// closeQueue keeps Jumpstarter from assigning a lease to a pod that will not serve
// it. Jumpstarter would otherwise give a queued one to every exporter that is about
// to exit. Safety does not rest on this: a lease that lands on a used VM waits for the reset.
//
// The pod is marked first, since a closed queue looks like a pod that has yet to register.
func (d decision) closeQueue(next Plan) Step {
	var lease types.UID
	if d.leased() {
		lease = d.active[0].UID
	}
	stopping := d.pod.evicted() || next.awaitsHook ||
		slices.Contains([]Action{ScaleDown, EvictPod, DismissPod, KillPod}, next.Step.Action)
	switch pod := d.pod; {
	case pod.live() && !pod.Closed && stopping, pod.live() && pod.ClosedFor == "" && d.leased() && d.leaseIsPodsLast():
		return Step{Action: ClosePod, Name: pod.Name, Lease: lease}
	case d.Exporter.QueueOpen && (pod.Closed || !pod.live()):
		// This also sees to it that a registration is always the present pod's.
		return Step{Action: CloseQueue}
	}
	return Step{}
}

func (d decision) leaseIsPodsLast() bool {
	return d.pod.Mode != ServeMany || d.pod.Closed || d.pod.Outdated || d.VM != nil && !d.VM.Reuse ||
		d.leftGit || d.Quarantined || d.Listing == Suspended || d.VM != nil && d.VM.Record.Booted != d.VM.Boot.Revision
}

// needsHolds is true from before a pod is admitted, so that no lease begins unprotected.
func (d decision) needsHolds() bool {
	if d.Listing == NamesNoPool {
		// Held while awake, it could never leave Git.
		return d.leased()
	}
	return d.leased() || d.pod.Admitted || d.wanted() && !d.Quarantined
}

func (d decision) hold() Step {
	if d.Holds.Lacking && d.needsHolds() {
		return Step{Action: Hold}
	}
	return Step{}
}

func (d decision) release() Step {
	switch {
	case d.leased():
	case d.TargetUnreachable:
		// The target may be gone for good. If not, its holds are leftovers when it is back.
		if d.leftGit && !d.pod.Admitted && d.Holds.Management {
			return Step{Action: Release}
		}
	case d.Holds.Some && !d.needsHolds() && !d.pod.Closed && (d.VM == nil || !d.VM.running()):
		return Step{Action: Release}
	// An outdated pod may still lead a lease to them.
	case d.Holds.Leftovers &&
		(!d.pod.live() || !d.pod.Outdated && !d.pod.Closed && d.VM != nil && !d.Obstacle.Exists()):
		return Step{Action: ReleaseLeftovers}
	}
	return Step{}
}
