package lifecycle

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
)

var (
	none     = noDisk(Source{})
	mistyped = Source{Pending: "new", Problem: "404", Fallback: "old"}
)

// TestOneLease is the way round, in order.
func TestOneLease(t *testing.T) {
	checkAfter(t, 0, []row{
		{"standby gets no lock", given(stopped, surplus, unheld, none, noLock), standby, "NotNeeded", ""},
		{"woken, it gets one", given(stopped, unheld, none, noLock), preparing, "DiskFilling", MakeLock},
		{"and is held", given(stopped, unheld, none), preparing, "DiskFilling", Hold},
		{"and gets its disks", given(stopped, none), preparing, "DiskFilling", CreateDisk},
		{"and meanwhile a pod", given(stopped, filling), preparing, "DiskFilling", ScaleUp},
		{"which the lock names", given(gated, filling), preparing, "DiskFilling", UpdateLock},
		{"and which is admitted", given(gated, filling, named), preparing, "DiskFilling", AdmitPod},
		{"and waits", given(early, filling), preparing, "DiskFilling", ""},
		{"until the lock is opened", given(early), preparing, "ExporterStarting", OpenLock},
		{"and it can be leased", nil, idle, "Idle", ""},
		{"a lease is assigned", given(assigned), busy, "Serving", ""},
		{"and takes the lock, which is closed to others", given(taken), busy, "Serving", UpdateLock},
		{"and is served", given(serving, on), busy, "Serving", ""},
		{"its end is noted", given(serving, on, func(r *Replica) { r.Leases = nil }), resetting, "Used", UpdateLock},
		{"its pod is told to stop", given(serving, on, ended), resetting, "Used", EvictPod},
		{"but the VM is its own until it lets go", given(serving, on, ended, evicted), resetting, "Used", ""},
		{"then the power is cut", given(serving, on, released, evicted), resetting, "Used", CutPower},
		{"the disk is deleted", given(gated, used), resetting, "Used", DeleteDisk},
		{"and awaited", given(gated, used, deleting), resetting, "Used", ""},
		{"and the VM is clean", given(gated, used, none), resetting, "Used", MarkClean},
		{"not needed, it loses its pod", given(gated, surplus), standby, "NotNeeded", ScaleDown},
		{"and its holds", given(stopped, surplus), standby, "NotNeeded", Release},
	})
}

func TestAPodStartsEarly(t *testing.T) {
	booting := booted(contract.GuestBooting, false)
	checkAfter(t, 0, []row{
		{"a VM that is ready first is offered at once", given(gated), preparing, "ExporterStarting", OpenLock},
		{"and its pod then admitted", given(gated, opened), preparing, "ExporterStarting", AdmitPod},
		{"an early pod does not hold up the boot", given(early, warm), preparing, "Booting", BootVM},
		{"and gets no offer during it", given(early, booting), preparing, "Booting", ""},
		{"even for a lease", given(early, booting, assigned), preparing, "Booting", ""},
		{"but when the guest is ready", given(early, booted(contract.GuestBooting, true)), preparing, "ExporterStarting", OpenLock},
		{"one that crashes is replaced", given(early, booting, exited), preparing, "Booting", EvictPod},
		{"one that has been on offer is not early", given(closed, booting), preparing, "Booting", EvictPod},
		{"a trial needs no pod", given(gated, doubted, surplus), failed, "VMCannotStart", ScaleDown},
	})
	staleConfig := func(r *Replica) { r.Pods[0].Outdated, r.Pods[0].Usable = true, true }
	fails := func(r *Replica) { r.VM.Disks[0].Problem = "no room" }
	for _, loss := range []change{staleConfig, fails, evicted, surplus, inQuarantine, requested} {
		assert.Empty(t, planAfter(0, early, filling, loss).Step.Lock.Next)
		assert.Equal(t, PodEnding, planAfter(0, early, filling, loss).Pod)
	}
}

func TestALeaseKeepsItsVM(t *testing.T) {
	for _, threat := range []change{
		surplus, itsTurn, inQuarantine, outdated, warm, evicted, assigned, unreachable,
		listed(NotListed), listed(Suspended), listed(Unreadable), listed(PoolMissing),
	} {
		plan := planAfter(2*time.Hour, serving, on, threat)
		assert.Equal(t, []any{busy, Action("")}, []any{plan.Status.State, plan.Step.Action})
	}
	checkAfter(t, 0, []row{
		{"a crashed pod is replaced", given(serving, exited), busy, "ExporterStarting", EvictPod},
		{"and the next resumes behind a closed lock", given(serving, gated), busy, "ExporterStarting", AdmitPod},
		{"which is open if the VM is reused", given(reuse, serving, gated), busy, "ExporterStarting", OpenLock},
		{"a pod that has lost its lock is told to finish", given(serving, noLock), busy, "Serving", EvictPod},
		{
			"a pod that Jumpstarter still hears from stays", given(serving, func(r *Replica) { r.Pods[0].NodeLost = true }),
			busy, "ExporterOffline", "",
		},
		{
			"a lost pod is forgotten", given(serving, unheard, func(r *Replica) { r.Pods[0].NodeLost = true }),
			busy, "ExporterStopping", ForgetPod,
		},
	})
}

func TestWhatBecomesOfAUsedVM(t *testing.T) {
	unknownPast := func(r *Replica) { r.VM.Lock.Dirty = contract.ReasonUnknownPast }
	after := func(changes ...change) []change { return append(given(stopped, used), changes...) }
	checkAfter(t, 0, []row{
		{"Retain shuts it down", after(retain, on), retained, "Used", HaltVM},
		{"and keeps it", after(retain), retained, "Used", ""},
		{"so does an unknown past", after(unknownPast), retained, "UnknownPast", ""},
		{"InPlaceReuse offers it again", given(reuse, used, on), idle, "Idle", ""},
		{"a person has it reset", after(retain, requested), resetting, "ResetRequested", MarkDirty},
		{"even while its pool is suspended", after(listed(Suspended), requested), resetting, "ResetRequested", MarkDirty},
		{"but not after another lease", after(retain, requested, func(r *Replica) { r.VM.Lock.Epoch++ }), retained, "Used", DropResetRequest},
		{"a finished instance is cleared", after(finished), resetting, "Used", HaltVM},
		{"an attached claim gets a shutdown", after(on, func(r *Replica) { r.VM.WritesToOthers = true }), resetting, "Used", HaltVM},
		{"quarantine leaves it running", after(inQuarantine, on), quarantined, "Quarantined", ""},
		{"suspension keeps its disks", after(listed(Suspended)), standby, "Suspended", Release},
		{"so does leaving Git", after(listed(NotListed)), standby, "LeftGit", Release},
		{"and a pool that is late", after(listed(PoolMissing), on), waiting, "NotSynced", ""},
		{"a start by hand counts as use", given(on), resetting, "Used", MarkDirty},
	})
}

func TestNewImages(t *testing.T) {
	stranded := func(source Source) change {
		return func(r *Replica) {
			r.VM.Disks[0] = Disk{
				Name: "root", Wanted: true, Volume: true, Unfilled: true, Stranded: true,
				Outdated: source.Pending == "", Source: source,
			}
		}
	}
	pendingStart := func(r *Replica) { r.VM.On = true }
	flashing := func(r *Replica) { r.VM.Disks = append(r.VM.Disks, Disk{Name: "root.flash", Volume: true}) }
	checkAfter(t, 0, []row{
		{"an idle replica serves on", given(outdated), idle, "AwaitsRollout", ""},
		{"until its turn", given(outdated, itsTurn), resetting, "NewImage", UpdateLock},
		{"a canary has no turn to wait for", given(outdated, func(r *Replica) { r.VM.Selected = true }), resetting, "NewImage", UpdateLock},
		{"the disk is replaced", given(outdated, gated), resetting, "NewImage", DeleteDisk},
		{"unless it is meant to last", given(outdated, retain, itsTurn), idle, "Idle", ""},
		{"or the image fails", given(outdated, itsTurn, func(r *Replica) { r.VM.Disks[0].Source = mistyped }), idle, "Idle", ""},
		{"a new disk falls back", given(stopped, noDisk(mistyped)), preparing, "DiskFilling", CreateDisk},
		{"if it can", given(stopped, noDisk(Source{Pending: "new", Problem: "404"})), failed, "DiskFailed", ""},
		{"in a lease too, before power-on", given(serving, noDisk(mistyped)), busy, "Serving", CreateDisk},
		{"but not in a flash", given(serving, noDisk(mistyped), flashing), busy, "Serving", ""},
		{"a stranded clone waits for the power to be off", given(serving, stranded(mistyped), pendingStart), busy, "VMCannotStart", ""},
		{"and is then replaced", given(serving, stranded(mistyped)), busy, "Serving", DeleteDisk},
		{"or at once after a revert", given(serving, stranded(Source{}), pendingStart), busy, "VMCannotStart", DeleteDisk},
	})
}

func TestBooting(t *testing.T) {
	up, down := booted(contract.GuestOffered, true), booted(contract.GuestOffered, false)
	newSpec := func(r *Replica) { r.VM.Boot.Revision = "2" }
	stalled := func(r *Replica) { on(r); r.VM.Boot.Stall = "no image" }
	onTrial := func(r *Replica) { on(r); r.VM.Lock.Booted, r.VM.Lock.Guest = "trial-0", contract.GuestBooting }
	checkAfter(t, 0, []row{
		{"a warm VM is booted", given(stopped, warm), preparing, "Booting", BootVM},
		{"and offered when it is ready", given(gated, booted(contract.GuestBooting, true)), preparing, "ExporterStarting", OpenLock},
		{"one that stops leaves service", given(up, finished), preparing, "Booting", UpdateLock},
		{"and is cleared", given(gated, up, finished), preparing, "Booting", HaltVM},
		{"one that only fails its probe gets time", given(gated, down), preparing, "Booting", ""},
		{"a new spec needs new disks", given(gated, up, newSpec), resetting, "NewImage", MarkDirty},
		{"or else a restart", given(gated, up, newSpec, reuse), resetting, "NewImage", HaltVM},
		{"powerOn comes in its turn", given(warm), idle, "AwaitsRollout", ""},
		{"a VM that cannot start in a lease is doubted", given(serving, stalled), busy, "VMCannotStart", UpdateLock},
		{"and tried before it is offered again", given(stopped, doubted, surplus), failed, "VMCannotStart", BootVM},
		{"anew after each change", given(stopped, doubted, onTrial, func(r *Replica) { r.VM.Generation++ }), resetting, "NewImage", MarkDirty},
		{"the trial is wiped too", given(stopped, onTrial), resetting, "NewImage", MarkDirty},
	})
	checkAfter(t, time.Minute, []row{{"and is then restarted", given(gated, down), preparing, "Booting", HaltVM}})
}

func TestEveryWaitHasADeadline(t *testing.T) {
	noToken := func(r *Replica) { r.Obstacle = Await(contract.ReasonNoToken, "none") }
	for _, c := range []struct {
		deadline time.Duration
		reason   contract.Reason
		changes  []change
	}{
		{overdue, "DiskDeleting", given(stopped, used, deleting)},
		{transfer, "DiskFilling", given(early, filling)},
		{transfer, "ImageImporting", given(early, noDisk(Source{Pending: "new"}))},
		{time.Hour + overdue, "VMStopping", given(stopped, used, retain, shuttingDown)},
		{5 * time.Minute, "BootTimedOut", given(stopped, booted(contract.GuestBooting, false))},
		{patience, "NoToken", given(stopped, noToken)},
		{patience, "NoToken", given(stopped, surplus, noToken)},
		{patience, "TargetUnreachable", given(unreachable)},
		{patience, "ExporterStarting", given(stopped, func(r *Replica) { r.ScaledUp = true })},
		{overdue, "ExporterOffline", given(unheard)},
		{overdue + patience, "JumpstarterUnreachable", given(unheard, outage)},
		{overdue, "PodDoesNotStop", given(closed, evicted)},
		{overdue + time.Hour, "PodDoesNotStop", given(closed, evicted, func(r *Replica) { r.AfterLeaseHook = time.Hour })},
	} {
		assert.NotEqual(t, failed, planAfter(c.deadline-time.Second, c.changes...).Status.State, c.reason)
		status := planAfter(c.deadline, c.changes...).Status
		assert.Equal(t, []any{failed, c.reason}, []any{status.State, status.Reason})
	}
}

func TestProgressPutsOffTheDeadline(t *testing.T) {
	var plan Plan
	for hour := range 3 {
		r := replicaWith(early, noDisk(Source{Pending: "new"}))
		r.VM.Disks[0].Progress = fmt.Sprint(hour)
		plan = Decide(r, plan.Memory, noon.Add(time.Duration(hour)*time.Hour))
		assert.Equal(t, preparing, plan.Status.State)
	}
}

func TestAlarms(t *testing.T) {
	for says, changes := range map[string][]change{
		"lease next is assigned":     given(serving, assigned),
		"free the replica":           given(stopped, used, retain, assigned),
		"or ask for another":         given(stopped, inQuarantine, assigned),
		"exceeded quota":             given(serving, doubted, on, func(r *Replica) { r.VM.Boot.Stall = "exceeded quota" }),
		"no exporter has stayed up":  given(serving, exited, outage),
		"after 10m, still: down":     given(serving, unreachable),
		"lease far waits, and every": given(stopped, used, retain, func(r *Replica) { r.Wish.Starved = "far" }),
	} {
		assert.Contains(t, planAfter(patience, changes...).Status.Alarm, says)
	}
	assert.Empty(t, planAfter(2*time.Hour, serving, on).Status.Alarm)
}

func TestAnExporterThatDoesNotPickUpItsLease(t *testing.T) {
	saysIdle := func(r *Replica) { r.Exporter.Idle = true }
	checkAfter(t, moment, []row{{"is named", given(assigned), busy, "LeaseNotPickedUp", ""}})
	checkAfter(t, prompt, []row{{"and replaced", given(assigned), busy, "LeaseNotPickedUp", EvictPod}})
	checkAfter(t, overdue,
		[]row{{"at once, if it has the lock", given(serving, saysIdle), busy, "LeaseNotPickedUp", KillPod}})
}

func TestExitsBackOff(t *testing.T) {
	var memory Memory
	now := noon
	for i, backOff := range []time.Duration{0, 5 * time.Second, 10 * time.Second, 20 * time.Second} {
		r := replicaWith(exited)
		r.Pods[0].Name = fmt.Sprint("pod-", i)
		r.Pods[0].UID, r.VM.Lock.Pod = types.UID(r.Pods[0].Name), types.UID(r.Pods[0].Name)
		plan := Decide(r, memory, now)
		assert.Equal(t, backOff == 0, plan.Step.Action == EvictPod)
		now = now.Add(backOff)
		plan = Decide(r, plan.Memory, now)
		assert.Equal(t, EvictPod, plan.Step.Action)
		assert.Equal(t, i >= 2, plan.Status.Reason == contract.ReasonExporterKeepsExiting)
		memory = plan.Memory
	}
	plan := Decide(available(), memory, now)
	assert.Equal(t, "its last exporter ended with exit status 1", plan.Status.Cause)
	assert.Empty(t, Decide(available(), plan.Memory, now.Add(steady)).Status.Cause)
}

func TestALeasedGuestIsFollowed(t *testing.T) {
	var plan Plan
	for _, c := range []struct {
		change change
		says   string
	}{
		{func(*Replica) {}, "^$"}, {on, "^$"}, {finished, "has stopped"}, {func(*Replica) {}, "switched off"},
		{func(r *Replica) { r.VM.On, r.VM.Instance = true, "second" }, "restarts: 1"},
	} {
		plan = Decide(replicaWith(serving, c.change), plan.Memory, noon)
		assert.Regexp(t, c.says, plan.Status.Cause)
	}
}
