package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	standby, preparing         = contract.StateStandby, contract.StatePreparing
	idle, busy                 = contract.StateAvailable, contract.StateLeased
	resetting, waiting, failed = contract.StateResetting, contract.StateWaiting, contract.StateFailed
	retained, quarantined      = contract.StateRetained, contract.StateQuarantined
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return noon.Add(-d) }

// available is a replica at rest, which each case changes.
func available() Replica {
	return Replica{
		Name: "pool-0", Wish: Wish{Awake: true}, Holds: Holds{Some: true, Management: true},
		ConfigExists: true, ScaledUp: true,
		Exporter: Exporter{QueueOpen: true, Registered: true, Online: true, Outage: func() Problem {
			return Problem{}
		}},
		Pods: []Pod{{Name: "pod", UID: "pod", Admitted: true, Mode: ServeOne, Started: ago(time.Hour)}},
		VM: &VM{UID: "vm", Manual: true, Record: Record{Exists: true}, Disks: []Disk{{
			Name: "root", Wanted: true, Volume: true, Claim: true, Ready: true,
			Filled: true, Source: Source{Proven: true},
		}}},
		WatchedSince: ago(24 * time.Hour),
	}
}

// The changes that cases are made of.

type change func(*Replica)

func closed(r *Replica) {
	r.Pods[0].Closed, r.Exporter.QueueOpen, r.Exporter.Registered = true, false, false
}
func stopped(r *Replica)   { closed(r); r.ScaledUp, r.Pods, r.Exporter.Online = false, nil, false }
func gated(r *Replica)     { r.Exporter.QueueOpen, r.ScaledUp, r.Pods = false, true, []Pod{{Name: "new"}} }
func surplus(r *Replica)   { r.Wish.Awake = false }
func unheld(r *Replica)    { r.Holds = Holds{Lacking: true} }
func used(r *Replica)      { r.VM.Record.Used, r.VM.Record.FirstLease = true, ago(time.Hour).Unix() }
func on(r *Replica)        { r.VM.On = true }
func finished(r *Replica)  { r.VM.On, r.VM.Instance, r.VM.Finished = false, "vmi", true }
func notManual(r *Replica) { r.VM.Manual = false }
func retain(r *Replica)    { r.VM.Retain = true }
func reuse(r *Replica)     { r.VM.Reuse, r.Pods[0].Mode = true, ServeMany }
func leftGit(r *Replica)   { r.Listing = NotListed }
func noPool(r *Replica)    { r.Listing = NamesNoPool }
func noRecord(r *Replica)  { r.VM.Record = Record{} }
func unreachable(r *Replica) {
	r.VM, r.TargetUnreachable, r.Obstacle = nil, true, Problem{Reason: ReasonTargetUnreachable}
}
func requested(r *Replica)    { r.ResetRequest = ResetRequest{Token: ResetToken(*r), Made: noon} }
func inQuarantine(r *Replica) { r.Quarantined = true }
func lostNode(r *Replica)     { r.Pods[0].NodeLost, r.Exporter.Online = true, false }
func outage(r *Replica) {
	r.Exporter.Outage = func() Problem { return Problem{Reason: ReasonJumpstarterUnreachable} }
}

func assigned(uid types.UID, age time.Duration) change {
	return func(r *Replica) { r.Leases = append(r.Leases, Lease{UID: uid, Began: ago(age).Unix()}) }
}

// serving has had a lease for a minute, and has taken every step for it.
func serving(r *Replica) {
	assigned("first", time.Minute)(r)
	closed(r)
	r.Pods[0].ClosedFor = "first"
	recorded(r)
}

func ended(r *Replica) { r.Leases[0].Ended = true; recorded(r) }

func recorded(r *Replica) { r.VM.Record = newDecision(*r, noon).VM.Record }

func exited(count int, at time.Time) change {
	return func(r *Replica) {
		r.Pods[0].Exited, r.Exits, r.Exporter.QueueOpen = at, Exits{Count: count, Last: "pod"}, false
	}
}

func noDisk(source Source) change {
	return func(r *Replica) { r.VM.Disks[0] = Disk{Name: "root", Wanted: true, Source: source} }
}

func evicted(age time.Duration) change { return func(r *Replica) { r.Pods[0].Evicted = ago(age) } }

type row struct {
	name    string
	changes []change
	state   contract.State
	reason  Reason
	action  Action
}

func given(changes ...change) []change { return changes }

func planFor(changes ...change) Plan {
	r := available()
	for _, change := range changes {
		change(&r)
	}
	return Decide(r, noon)
}

func check(t *testing.T, rows []row) {
	for _, c := range rows {
		plan := planFor(c.changes...)
		assert.Equal(t, []any{c.state, c.reason, c.action}, []any{plan.State, plan.Reason, plan.Step.Action}, c.name)
	}
}

// TestOneLease is the way round, in order.
func TestOneLease(t *testing.T) {
	first, none := assigned("first", 0), noDisk(Source{})
	check(t, []row{
		{"standby gets no record", given(stopped, surplus, unheld, none, noRecord), standby, ReasonNotNeeded, ""},
		{"woken, it is held", given(stopped, unheld, none, noRecord), preparing, ReasonDiskFilling, Hold},
		{"and recorded", given(stopped, none, noRecord), preparing, ReasonDiskFilling, WriteRecord},
		{"and gets its disks", given(stopped, none), preparing, ReasonDiskFilling, CreateDisk},
		{"and a pod", given(stopped), preparing, ReasonExporterStarting, ScaleUp},
		{"which is admitted", given(gated), preparing, ReasonExporterStarting, AdmitPod},
		{"and registers", nil, idle, ReasonIdle, ""},
		{"a lease closes the pod", given(first), busy, ReasonServing, ClosePod},
		{
			"and the queue", given(serving, func(r *Replica) { r.Exporter.QueueOpen = true }),
			busy, ReasonServing, CloseQueue,
		},
		{
			"and is recorded", given(first, closed, func(r *Replica) { r.Pods[0].ClosedFor = "first" }),
			busy, ReasonServing, WriteRecord,
		},
		{"and is then left alone", given(serving, on), busy, ReasonServing, ""},
		{"after it the pod is stopped", given(serving, on, ended), resetting, ReasonUsed, DismissPod},
		{"and meanwhile the VM", given(serving, on, ended, evicted(0)), resetting, ReasonUsed, CutPower},
		{"then the disk goes", given(serving, ended, stopped), resetting, ReasonUsed, DeleteDisk},
		{"and the record is cleared", given(serving, ended, stopped, none), resetting, ReasonUsed, WriteRecord},
		{"a surplus one is closed before it is stopped", given(surplus), standby, ReasonNotNeeded, ClosePod},
		{"and is released last", given(surplus, stopped), standby, ReasonNotNeeded, Release},
	})
}

func TestALingeringPodHoldsUpOnlyItsSuccessor(t *testing.T) {
	offlineFor := func(d time.Duration) change {
		return func(r *Replica) { r.Exporter.Online, r.Exporter.OnlineChanged = false, ago(d) }
	}
	signedOff := offlineFor(0)
	wiped := func(r *Replica) {
		r.VM.Record, r.Pods = Record{Exists: true, Counted: r.VM.Record.Counted}, append(r.Pods, Pod{Name: "new"})
	}
	check(t, []row{
		{"the reset goes on", given(serving, ended, evicted(0), signedOff), resetting, ReasonUsed, DeleteDisk},
		{
			"unless the report is its forerunner's",
			given(serving, ended, evicted(0), offlineFor(2*time.Hour)), resetting, ReasonUsed, "",
		},
		{"but not while it is online", given(serving, ended, evicted(0)), resetting, ReasonUsed, ""},
		{
			"and a hook keeps its guest",
			given(serving, on, ended, evicted(0), func(r *Replica) { r.AfterLeaseHook = time.Minute }),
			resetting, ReasonUsed, "",
		},
		{
			"the next pod waits", given(serving, ended, evicted(0), signedOff, wiped),
			preparing, ReasonExporterStarting, "",
		},
		{
			"but not for ever", given(serving, ended, evicted(overdue), signedOff, wiped),
			failed, ReasonPodDoesNotStop, "",
		},
	})
}

func TestNoLeaseReachesAUsedVMWhileItsHookRuns(t *testing.T) {
	// The pod was admitted under InPlaceReuse, so its queue is still open.
	r := available()
	used(&r)
	r.Pods[0].Mode, r.AfterLeaseHook, r.Exporter.Busy, r.Reported.Since = ServeMany, time.Minute, true, noon
	assert.Equal(t, Step{Action: ClosePod, Name: "pod"}, Decide(r, noon).Step)
}

func TestAHookGetsItsTimeAfterAGapInWatching(t *testing.T) {
	hooked := func(r *Replica) {
		r.AfterLeaseHook, r.Exporter.Busy, r.Reported.Since = time.Minute, true, ago(time.Hour)
	}
	check(t, []row{
		{"watched", given(serving, ended, hooked), resetting, ReasonUsed, DismissPod},
		{
			"unwatched", given(serving, ended, hooked, func(r *Replica) { r.WatchedSince = noon }),
			resetting, ReasonUsed, "",
		},
	})
	assert.Equal(t, FreshLeases, planFor(serving, ended, hooked, func(r *Replica) { r.WatchedSince = noon }).Needs)
}

func TestHolds(t *testing.T) {
	leftovers := func(r *Replica) { r.Holds.Leftovers = true }
	missingFor := func(d time.Duration) change {
		return func(r *Replica) { r.Listing, r.Wish.PoolMissingSince = PoolMissing, ago(d) }
	}
	check(t, []row{
		{"no pod is admitted without them", given(gated, unheld), preparing, ReasonExporterStarting, Hold},
		{
			"they outlast a halting VM",
			given(surplus, stopped, used, retain, func(r *Replica) { r.VM.Instance = "vmi" }), retained, ReasonUsed, "",
		},
		{"and an unreachable target", given(surplus, stopped, unreachable), waiting, ReasonTargetUnreachable, ""},
		{"unless the replica has left Git", given(leftGit, stopped, unreachable), standby, ReasonLeftGit, Release},
		{"one that has left Git finishes its lease", given(leftGit, serving, on), busy, ReasonServing, ""},
		{
			"is halted, whatever its policy",
			given(leftGit, retain, inQuarantine, serving, on, ended, stopped), standby, ReasonLeftGit, HaltVM,
		},
		{"and released with its disk", given(leftGit, serving, ended, stopped), standby, ReasonLeftGit, Release},
		{"a missing pool may be late", given(missingFor(time.Minute)), idle, ReasonIdle, ""},
		{"but not for long", given(missingFor(2 * time.Minute)), standby, ReasonLeftGit, ClosePod},
		{"with no pool, it is not held while idle", given(noPool, unheld), idle, ReasonIdle, ""},
		{"but from its lease", given(noPool, unheld, serving), busy, ReasonServing, Hold},
		{"to its halt", given(noPool, reuse, on, used), idle, ReasonIdle, ""},
		{"and no longer", given(noPool), idle, ReasonIdle, Release},
		{"what it no longer names is let go", given(leftovers), idle, ReasonIdle, ReleaseLeftovers},
		{"but not in mid-lease", given(leftovers, serving), busy, ReasonServing, ""},
	})
}

func TestUse(t *testing.T) {
	foundExited := func(r *Replica) { exited(0, ago(48*time.Hour))(r); r.Exits = Exits{} }
	deleted := func(r *Replica) { r.Leases = nil }
	check(t, []row{
		{
			"a lease that passed unseen",
			given(assigned("a", time.Hour), ended, stopped), resetting, ReasonUsed, DeleteDisk,
		},
		{"one that left only a mark", given(serving, deleted, func(r *Replica) {
			r.VM.Record.Used, r.VM.Record.FirstLease = false,
				0
		}, recorded), resetting, ReasonUsed, DismissPod},
		{
			"which outlasts an unreachable target",
			given(serving, deleted, unreachable), waiting, ReasonTargetUnreachable, "",
		},
		{"a VM that was started by hand", given(on, recorded), resetting, ReasonUsed, ClosePod},
		{"is still a lease's that slips in", given(on, recorded, serving), busy, ReasonServing, ""},
		{
			"a flashed one", given(stopped, func(r *Replica) { r.VM.Disks[0].Flashed = true }, recorded),
			resetting, ReasonUsed, DeleteDisk,
		},
		{"an exit that is found costs a disposable disk", given(foundExited, recorded), resetting, ReasonUsed, KillPod},
		{"and no other", given(retain, foundExited, recorded), preparing, ReasonExporterStarting, WriteExits},
		{"one that is seen costs none", given(exited(1, noon), recorded), preparing, ReasonExporterStarting, KillPod},
		{"an unknown past is kept", given(stopped, noRecord, recorded), retained, ReasonUnknownPast, ""},
		{
			"until a person asks", given(stopped, noRecord, recorded, requested),
			resetting, ReasonResetRequested, WriteRecord,
		},
		{"a lease on a used VM waits", given(stopped, used, assigned("next", 0)), resetting, ReasonUsed, DeleteDisk},
		{
			"and does not block a request", given(stopped, used, retain, assigned("next", 0), requested),
			resetting, ReasonResetRequested, WriteRecord,
		},
		{
			"a later lease voids one", given(reuse, requested, serving, ended),
			preparing, ReasonExporterStopping, DropResetRequest,
		},
		{"as does one whose Lease is gone", given(retain, requested, serving, func(r *Replica) {
			r.Leases, r.VM.Record = nil,
				Record{Exists: true}
		}, recorded, stopped), retained, ReasonUsed, DropResetRequest},
		{
			"or a boot that its author did not see",
			given(stopped, retain, requested, on, recorded), retained, ReasonUsed, DropResetRequest,
		},
		{
			"as does a gap in watching",
			given(reuse, requested, func(r *Replica) { r.WatchedSince = noon.Add(time.Second) }),
			idle, ReasonIdle, DropResetRequest,
		},
		{"InPlaceReuse never resets", given(reuse, used, on), idle, ReasonIdle, ""},
		{"and keeps its queue open", given(reuse, assigned("a", 0), recorded), busy, ReasonServing, ""},
		{
			"until a switch in mid-lease",
			given(reuse, assigned("a", 0), recorded, func(r *Replica) { r.VM.Reuse = false }),
			busy, ReasonServing, ClosePod,
		},
		{"quarantine leaves the VM on", given(inQuarantine, stopped, used, on), quarantined, ReasonQuarantined, ""},
		{
			"and starts no pod for a new lease",
			given(inQuarantine, reuse, stopped, assigned("next", 0)), quarantined, ReasonQuarantined, "",
		},
	})
}

func TestTwoLeasesOnOneExporter(t *testing.T) {
	second := assigned("second", time.Minute)
	resumed := func(r *Replica) { r.Pods[0].Mode = Resume }
	check(t, []row{
		{"the end of one spares the other", given(serving, second, ended, on), busy, ReasonServing, ""},
		{"but it cannot resume", given(serving, second, ended, stopped), resetting, ReasonUsed, DeleteDisk},
		{
			"one that comes much later is not spared",
			given(serving, ended, assigned("second", 0), recorded), resetting, ReasonUsed, DismissPod,
		},
		{
			"a pod that resumed is killed, before a scale-down can evict it",
			given(serving, resumed, ended, retain), retained, ReasonUsed, KillPod,
		},
		{
			"even if the target is unreachable",
			given(serving, resumed, ended, unreachable), waiting, ReasonTargetUnreachable, KillPod,
		},
	})
}

func TestPods(t *testing.T) {
	outdated := func(r *Replica) { r.Pods[0].Outdated = true }
	idleFor := func(d time.Duration) change {
		return func(r *Replica) {
			r.Exporter.Idle, r.Reported = true, Status{Reason: ReasonLeaseNotPickedUp, ReasonSince: ago(d)}
		}
	}
	noAddress := func(r *Replica) { r.Obstacle = Problem{Reason: ReasonNoAddress} }
	cannotStart := func(r *Replica) { r.VM.Problem = Problem{Reason: ReasonVMCannotStart, NeedsPerson: true} }
	check(t, []row{
		{
			"a stale registration is cleared first", given(gated, func(r *Replica) { r.Exporter.QueueOpen = true }),
			preparing, ReasonExporterStarting, CloseQueue,
		},
		{"a new config replaces the pod", given(outdated, closed), preparing, ReasonExporterStopping, EvictPod},
		{"as does a closed queue", given(closed), preparing, ReasonExporterStopping, EvictPod},
		{"but not during a lease", given(serving, outdated, evicted(time.Hour)), busy, ReasonServing, ""},
		{"a lease resumes", given(serving, on, gated), busy, ReasonExporterStarting, AdmitPod},
		{"it is never deleted twice", given(closed, evicted(time.Minute)), preparing, ReasonExporterStopping, ""},
		{"one that will not go", given(closed, evicted(time.Hour)), failed, ReasonPodDoesNotStop, ""},
		{
			"stays a fault while it is scaled down",
			given(surplus, closed, evicted(time.Hour), func(r *Replica) { r.Reported.State = failed }),
			failed, ReasonPodDoesNotStop, ScaleDown,
		},
		{
			"its time counts from its lease's end",
			given(serving, evicted(time.Hour), ended, func(r *Replica) { r.Reported.State = busy }),
			resetting, ReasonUsed, "",
		},
		{"an older VM is migrated first", given(gated, notManual), preparing, ReasonExporterStarting, MakeManual},
		{"and never under a pod", given(serving, on, notManual), busy, ReasonServing, ""},
		{"a leased one on a lost node is replaced", given(serving, lostNode), busy, ReasonExporterStopping, ForgetPod},
		{
			"but not while Jumpstarter hears from it",
			given(serving, lostNode, func(r *Replica) { r.Exporter.Online = true }), busy, ReasonServing, "",
		},
		{
			"an exporter has a while to pick up a lease",
			given(reuse, serving, idleFor(29*time.Second)), busy, ReasonLeaseNotPickedUp, "",
		},
		{"and is then replaced", given(reuse, serving, idleFor(pickUp)), busy, ReasonLeaseNotPickedUp, KillPod},
		{
			"or needs a person, if it is evicted already",
			given(reuse, serving, idleFor(pickUp), evicted(time.Hour)), failed, ReasonLeaseNotPickedUp, "",
		},
		{"the third exit fails it", given(exited(3, noon)), failed, ReasonExporterKeepsExiting, ""},
		{"an outage does not", given(exited(3, noon), outage), waiting, ReasonJumpstarterUnreachable, WriteExits},
		{"a steady pod is forgiven", given(func(r *Replica) { r.Exits.Count = 3 }), idle, ReasonIdle, WriteExits},
		{
			"a pod that never registers",
			given(func(r *Replica) { r.Exporter.Registered = false }), failed, ReasonExporterOffline, "",
		},
		{
			"a pod that cannot be made",
			given(gated, func(r *Replica) { r.Pods, r.PodProblem = nil, Fault(ReasonPodCannotStart, "") }),
			failed, ReasonPodCannotStart, "",
		},
		{"a missing address starts no pod", given(gated, noAddress), waiting, ReasonNoAddress, ScaleDown},
		{"and stops none", given(noAddress), idle, ReasonNoAddress, ""},
		{"nor does an unreachable target", given(unreachable), waiting, ReasonTargetUnreachable, ""},
		{"a VM that cannot start does", given(cannotStart), failed, ReasonVMCannotStart, ClosePod},
	})
}

func TestALeaseThatIsBeingReleasedRaisesNoDoubt(t *testing.T) {
	assert.Empty(t, planFor(serving, func(r *Replica) { r.Exporter.Idle = true }).Cause)
}

func TestAnExitOutlivesItsPod(t *testing.T) {
	crashed := func(r *Replica) { exited(2, noon)(r); r.Pods[0].UID, r.Pods[0].End = "next", "exit status 1" }
	plan := planFor(crashed)
	assert.Equal(t, Exits{Count: 3, Last: "next", End: "exit status 1"}, plan.Step.Exits)
	assert.Contains(t, planFor(gated, func(r *Replica) { r.Exits = plan.Step.Exits }).Cause, "last with exit status 1")
}

func TestOnlyKeptDisksGetAShutdown(t *testing.T) {
	spent := func(r *Replica) { serving(r); ended(r); stopped(r) }
	shuttingDown := func(r *Replica) { r.VM.Instance, r.VM.ShuttingDown = "vmi", true }
	check(t, []row{
		{"a reset cuts the power", given(spent, on), resetting, ReasonUsed, CutPower},
		{"also of a guest that is shutting down", given(spent, shuttingDown), resetting, ReasonUsed, CutPower},
		{"and clears one that has", given(spent, finished), resetting, ReasonUsed, HaltVM},
		{
			"an attached claim is kept",
			given(spent, on, func(r *Replica) { r.VM.WritesToOthers = true }), resetting, ReasonUsed, HaltVM,
		},
		{"as is a retained disk", given(retain, spent, on), retained, ReasonUsed, HaltVM},
		{"whose shutdown may take its time", given(retain, spent, shuttingDown), retained, ReasonUsed, ""},
		{
			"until a person asks for a reset",
			given(retain, spent, shuttingDown, func(r *Replica) { r.VM.Record.ResetAccepted = true }),
			resetting, ReasonResetRequested, CutPower,
		},
		{"standby keeps a warm disk", given(ready, surplus, stopped), standby, ReasonNotNeeded, HaltVM},
		{
			"but has none of a container disk",
			given(ready, surplus, stopped, func(r *Replica) { r.VM.Disks = nil }), standby, ReasonNotNeeded, CutPower,
		},
	})
}

func TestALeasedVMsStopsAndRestartsAreSaid(t *testing.T) {
	r := available()
	serving(&r)
	runs := func(instance types.UID) change {
		return func(r *Replica) { r.VM.On, r.VM.Instance, r.VM.Finished = true, instance, false }
	}
	for i, step := range []struct {
		change change
		says   string
	}{
		{func(*Replica) {}, "^$"},
		{runs("vmi"), "^$"},
		{finished, "^its VM has stopped"},
		{on, "^its VM has stopped"},
		{runs("second"), "^its VM has restarted in this lease .restarts: 1.$"},
		{func(r *Replica) { r.VM.On, r.VM.Instance = false, "" }, "^its VM has been switched off$"},
		{runs("third"), "restarts: 2"},
		{runs("third"), "restarts: 2"},
		{func(r *Replica) { r.Reported.Guest.Lease = "an earlier one" }, "^$"},
	} {
		step.change(&r)
		r.Reported = r.Reported.Next(Decide(r, noon), noon)
		assert.Regexp(t, step.says, r.Reported.Cause, "step %d", i)
	}
}

func TestBackOff(t *testing.T) {
	assert.Equal(t, 10*time.Second, planFor(exited(3, noon)).After)
	assert.Equal(t, 5*time.Minute, planFor(exited(500, noon)).After)
	assert.Equal(t, 5*time.Second, planFor(serving, exited(500, noon)).After, "a lease is waiting")
	assert.Equal(t, 2*time.Second, planFor(exited(0, noon), outage).After)
}

func TestDisks(t *testing.T) {
	outdated := func(r *Replica) { r.VM.Disks[0].Outdated = true }
	lasting := func(r *Replica) { r.VM.Reuse = true }
	check(t, []row{
		{
			"they can be left to power-on",
			given(stopped, noDisk(Source{}), func(r *Replica) { r.DisksAtPowerOn = true }),
			preparing, ReasonExporterStarting, ScaleUp,
		},
		{
			"the first import is awaited",
			given(stopped, noDisk(Source{Pending: "new"})), preparing, ReasonImageImporting, "",
		},
		{
			"and fails the replica",
			given(stopped, noDisk(Source{Pending: "new", Problem: "404"})), failed, ReasonDiskFailed, "",
		},
		{
			"a later one is not awaited", given(stopped, noDisk(Source{Pending: "new", Fallback: "old"})),
			preparing, ReasonDiskFilling, CreateDisk,
		},
		{
			"except for a disk that lasts", given(stopped, lasting, noDisk(Source{Pending: "new", Fallback: "old"})),
			preparing, ReasonImageImporting, "",
		},
		{"a new image moves an idle one", given(stopped, outdated), resetting, ReasonNewImage, DeleteDisk},
		{"but not a disk that lasts", given(retain, outdated), idle, ReasonIdle, ""},
		{
			"nor to an unproven source",
			given(outdated, func(r *Replica) { r.VM.Disks[0].Source.Proven = false }), idle, ReasonIdle, "",
		},
		{"an empty disk is no loss", given(stopped, lasting, used, func(r *Replica) {
			r.VM.Disks[0] = Disk{Name: "root", Wanted: true, Volume: true, Outdated: true, Unfilled: true}
		}), resetting, ReasonNewImage, DeleteDisk},
		{"one being restored would be", given(stopped, lasting, used, outdated, func(r *Replica) {
			r.VM.Disks[0].Filled, r.VM.Disks[0].Ready = false, false
		}), preparing, ReasonDiskFilling, ""},
		{
			"somebody else's is not deleted",
			given(stopped, used, func(r *Replica) { r.VM.Disks[0].Foreign = true }), resetting, ReasonUsed, WriteRecord,
		},
		{
			"nor handed out", given(stopped, assigned("a", 0), func(r *Replica) { r.VM.Disks[0].Foreign = true }),
			failed, ReasonNameTaken, "",
		},
	})
}
