package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	standby, preparing         = contract.StateStandby, contract.StatePreparing
	idle, busy                 = contract.StateAvailable, contract.StateLeased
	resetting, waiting, failed = contract.StateResetting, contract.StateWaiting, contract.StateFailed
	retained, quarantined      = contract.StateRetained, contract.StateQuarantined
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// available is a replica at rest, which each case changes.
func available() Replica {
	return Replica{
		Name: "pool-0", Wish: Wish{Awake: true}, Holds: Holds{Some: true, Management: true},
		Configured: true, ScaledUp: true,
		Exporter: Exporter{QueueOpen: true, Online: true, Leasable: true, Idle: true},
		Pods:     []Pod{{Name: "pod", UID: "pod", Admitted: true, Started: true}},
		VM: &VM{UID: "vm", HasLock: true, Lock: contract.Lock{Pod: "pod"}, Disks: []Disk{{
			Name: "root", Wanted: true, Volume: true, Claim: true, Ready: true, Filled: true, Source: Source{Proven: true},
		}}},
	}
}

// The changes that cases are made of.

type change func(*Replica)

func closed(r *Replica)  { r.VM.Lock.Pod, r.Exporter.QueueOpen, r.Exporter.Leasable = "", false, false }
func stopped(r *Replica) { closed(r); r.ScaledUp, r.Pods, r.Exporter = false, nil, Exporter{} }
func gated(r *Replica)   { stopped(r); r.ScaledUp, r.Pods = true, []Pod{{Name: "new", UID: "new"}} }
func opened(r *Replica)  { r.VM.Lock.Pod = "new" }
func named(r *Replica)   { r.VM.Lock.Next = "new" }
func filling(r *Replica) { r.VM.Disks[0].Ready = false }
func early(r *Replica)   { closed(r); r.VM.Lock.Next = "pod" }
func unheard(r *Replica) { r.Exporter = Exporter{} }
func exited(r *Replica) {
	r.Pods[0].Exited, r.Pods[0].End, r.Exporter = true, "exit status 1", Exporter{}
}
func evicted(r *Replica) { r.Pods[0].Evicted = true }
func surplus(r *Replica) { r.Wish.Awake = false }
func itsTurn(r *Replica) { r.Wish.Turn = true }
func unheld(r *Replica)  { r.Holds = Holds{Lacking: true} }
func noLock(r *Replica)  { r.VM.HasLock, r.VM.Lock = false, contract.Lock{} }
func used(r *Replica)    { r.VM.Lock.Dirty = contract.ReasonUsed }
func on(r *Replica)      { r.VM.On, r.VM.Instance = true, "vmi" }
func finished(r *Replica) {
	r.VM.On, r.VM.Instance, r.VM.Finished, r.VM.Boot.Ready = false, "vmi", true, false
}
func shuttingDown(r *Replica) { r.VM.Instance, r.VM.ShuttingDown = "vmi", time.Hour }
func retain(r *Replica)       { r.VM.Retain = true }
func reuse(r *Replica)        { r.VM.Reuse = true }
func inQuarantine(r *Replica) { r.Quarantined = true }
func requested(r *Replica)    { r.ResetRequest = ResetToken(*r) }
func outdated(r *Replica)     { r.VM.Disks[0].Outdated = true }
func deleting(r *Replica)     { r.VM.Disks[0].Deleting = true }
func assigned(r *Replica)     { r.Leases = append(r.Leases, "next") }
func outage(r *Replica)       { r.Exporter.Outage = Await(contract.ReasonJumpstarterUnreachable, "down") }
func doubted(r *Replica)      { r.VM.Lock.Doubted = true }
func warm(r *Replica)         { r.VM.Boot = Boot{Revision: "1", Timeout: 5 * time.Minute} }
func released(r *Replica)     { r.Leases, r.VM.Lock.Lease = nil, "" }
func ended(r *Replica)        { r.Leases, r.VM.Lock.Ended = nil, true }

func unreachable(r *Replica) {
	r.VM, r.TargetUnreachable, r.Obstacle = nil, true, Await(contract.ReasonTargetUnreachable, "down")
}

func taken(r *Replica) {
	used(r)
	r.Leases, r.VM.Lock.Lease, r.Exporter.Idle = []string{"first"}, "first", false
}

func serving(r *Replica) { taken(r); closed(r) }

func booted(stage contract.GuestStage, ready bool) change {
	return func(r *Replica) {
		warm(r)
		on(r)
		r.VM.Lock.Booted, r.VM.Lock.Guest, r.VM.Boot.Runs, r.VM.Boot.Ready = "1", stage, true, ready
	}
}

func listed(listing Listing) change { return func(r *Replica) { r.Listing = listing } }

func noDisk(source Source) change {
	return func(r *Replica) { r.VM.Disks[0] = Disk{Name: "root", Wanted: true, Source: source} }
}

func given(changes ...change) []change { return changes }

func replicaWith(changes ...change) Replica {
	r := available()
	for _, change := range changes {
		change(&r)
	}
	return r
}

// planAfter is the plan once nothing has changed for a while, with a decision whenever one is asked for.
func planAfter(wait time.Duration, changes ...change) Plan {
	r := replicaWith(changes...)
	plan := Decide(r, Memory{}, noon)
	for passed := plan.After; plan.After > 0 && passed <= wait; passed += plan.After {
		plan = Decide(r, plan.Memory, noon.Add(passed))
	}
	return plan
}

type row struct {
	name    string
	changes []change
	state   contract.State
	reason  contract.Reason
	action  Action
}

func checkAfter(t *testing.T, wait time.Duration, rows []row) {
	t.Helper()
	for _, c := range rows {
		plan := planAfter(wait, c.changes...)
		assert.Equal(t, []any{c.state, c.reason, c.action},
			[]any{plan.Status.State, plan.Status.Reason, plan.Step.Action}, c.name)
	}
}
