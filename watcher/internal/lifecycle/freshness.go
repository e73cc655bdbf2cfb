package lifecycle

import "slices"

// Freshness is a set of facts that are read past the caches. A cache may not yet
// show a lease, or the watcher's own last write.
type Freshness int

// Each costs one request, or one for each disk.
const (
	FreshPods Freshness = 1 << iota
	FreshConfig
	FreshExporter
	FreshVM
	FreshInstance
	// FreshDisks is those that the VM names or a cache has, and FreshStrays any others.
	FreshDisks
	FreshStrays
	FreshLeases
	// FreshHolds is all else that carries one.
	FreshHolds

	FreshAll           = FreshHolds<<1 - 1
	Cached   Freshness = 0
)

// Has says whether all of some facts are in the set.
func (f Freshness) Has(facts Freshness) bool { return f&facts == facts }

// users says whether anybody has the VM, or is about to.
const users = FreshPods | FreshLeases

// needs is the step's, or less if that only counts leases into the record.
func (p Plan) needs(onlyCountsLeases bool) Freshness {
	switch {
	case onlyCountsLeases:
		return users
	case p.awaitsHook:
		// The hook's time counts from this report, so the lease must really be over.
		return p.Step.needs() | FreshLeases
	}
	return p.Step.needs()
}

// needs leaves out the object that a step patches, since the patch fails if that
// has changed. It leaves out what only says that the step is worth taking, too.
func (s Step) needs() Freshness {
	switch s.Action {
	case "", Hold, ScaleUp, WriteExits:
		return Cached
	case ClosePod:
		return FreshLeases
	case CloseQueue, MakeManual:
		return FreshPods
	case HaltVM, CutPower:
		return users | FreshVM | FreshInstance
	case ScaleDown, EvictPod, DismissPod, KillPod, ForgetPod:
		return users | FreshExporter | FreshVM
	case CreateDisk:
		return FreshLeases | FreshVM | FreshDisks
	case DeleteDisk:
		return users | FreshConfig | FreshVM | FreshInstance | FreshDisks
	case BootVM:
		return FreshAll &^ FreshHolds
	case WriteRecord:
		if s.Record.ResetAccepted {
			return FreshAll &^ (FreshVM | FreshHolds)
		}
		return users | FreshInstance | FreshDisks | FreshStrays
	case AdmitPod:
		return FreshAll &^ FreshStrays
	case Release, ReleaseLeftovers, DropResetRequest:
	}
	return FreshAll
}

// WaitsForTarget is false for the steps that a slow target must not hold up.
func (a Action) WaitsForTarget() bool {
	return !slices.Contains([]Action{"", ScaleUp, WriteExits, ClosePod, CloseQueue}, a)
}

// onlyCountsLeases says that no disk or instance bears on how a record has changed.
func (d decision) onlyCountsLeases(stored Record) bool {
	return stored.Booted == d.VM.Record.Booted &&
		(stored.Used || stored.Exists && d.pod.Admitted && d.VM.Record.Lease != "")
}
