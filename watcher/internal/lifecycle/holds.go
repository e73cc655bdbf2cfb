package lifecycle

// needsHolds is true from before a pod is admitted, so that no lease begins unprotected.
func (d *decision) needsHolds() bool { return len(d.Leases) > 0 || d.pod.Admitted || d.intent.awake() }

func (d *decision) hold() Step {
	if d.Holds.Lacking && d.needsHolds() {
		return Step{Action: Hold}
	}
	return Step{}
}

func (d *decision) release() Step {
	running := d.VM != nil && d.VM.Running()
	// An outdated pod may still lead a lease to what the replica no longer names.
	current := (d.podPhase == PodIdle || d.podPhase == PodEarly) && !d.pod.Outdated && !d.Obstacle.Exists()
	switch {
	case len(d.Leases) > 0:
	case d.TargetUnreachable:
		// The target may be gone for good. If not, its holds are leftovers when it is back.
		if d.Listing == NotListed && !d.pod.Admitted && d.Holds.Management {
			return Step{Action: Release}
		}
	case d.Holds.Some && !d.needsHolds() && !running:
		return Step{Action: Release}
	case d.Holds.Leftovers && (current || !d.pod.Live()):
		return Step{Action: ReleaseLeftovers}
	}
	return Step{}
}
