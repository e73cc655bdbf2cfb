package lifecycle

// guard names a condition that one of the pool's guarantees rests on. They have
// names so that the simulation can take each out and show what then breaks.
type guard int

const (
	noGuard guard = iota

	confirmReads        // a cache may not yet show a lease, or our own last write
	leaseKeepsVM        // the lease that used a VM may go on using it
	markLiveLease       // a lease with a running pod is using the VM
	markOnlyClean       // a lease never inherits a used VM
	markOnlyWithPod     // nor one that may have been used before its pod ended
	countEndedLeases    // a lease may come and go while the watcher is down
	countPowerCycles    // and its Lease be deleted, leaving only the VM's generation,
	countPowerOn        // or a running VM,
	countFlashes        // or a flashed disk
	countUnknownDisks   // disks older than the record have an unknown past
	onePodAtATime       // two exporters would share one identity
	evictBeforeKill     // a lease may be assigned just as its pod is stopped
	killIdlePods        // an idle exporter can ignore its eviction
	podsGoneFirst       // a VM is changed only when no exporter can reach it
	instanceGoneFirst   // a disk is deleted only when no guest has it open
	claimsGoneFirst     // a new DataVolume would adopt the used PVC
	spareForeignDisks   // a name proves no ownership
	spareRetainedDisks  // only a person resets under Retain
	spareLastingDisks   // a new image does not replace a disk that has a past
	spareQuarantined    // a quarantined VM is evidence
	provenSourceFirst   // a working disk is not traded for a mistyped URL
	fallBackToLastImage // nor does a reset wait for one
	matchTicket         // a request covers only the data that its author saw
	leaseWakes          // a lease may be assigned to a replica that is going to sleep
	holdWhileLeased     // Git may drop a replica in mid-lease
	releaseTargetFirst  // the ConfigMap is the way to the target's holds
	leaseOutlastsOutage // an unreadable target is no reason to stop a leased pod

	guardCount
)

// guards are all in force, except in the simulation.
type guards struct{ without guard }

func (all guards) on(g guard) bool { return all.without != g }
