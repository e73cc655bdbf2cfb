package lifecycle

// Intent is what a replica is for just now. Scaling, schedules, rollouts, suspension,
// quarantine and leaving Git all come down to one, before any step is chosen.
type Intent string

// The intents. Under each of them, a lease that has the VM keeps it.
const (
	// Serve keeps the VM on offer.
	Serve Intent = "Serve"
	// Renew is Serve, but the replica may leave service to catch up with Git.
	Renew Intent = "Renew"
	// Rest halts the VM, and leaves it clean for the next time.
	Rest Intent = "Rest"
	// Drain halts the VM, and keeps its disks as they are.
	Drain Intent = "Drain"
	// Pause takes the exporter away, and does not touch the VM.
	Pause Intent = "Pause"
)

func (i Intent) awake() bool { return i == Serve || i == Renew }

func (d *decision) findIntent() Intent {
	awaited, open := d.awaited != "", d.lock.Pod != ""
	switch {
	case awaited && open:
		return Serve
	case d.Listing == NotListed && !awaited:
		return Drain
	case d.Quarantined, d.Listing == Unreadable:
		return Pause
	case awaited:
		return Serve
	case d.Listing == PoolMissing && !open:
		return Pause
	case d.Listing == Suspended && d.resetAsked():
		return Rest
	case d.Listing == Suspended:
		return Drain
	case d.Wish.Turn:
		return Renew
	case d.Wish.Awake, d.held():
		return Serve
	}
	return Rest
}
