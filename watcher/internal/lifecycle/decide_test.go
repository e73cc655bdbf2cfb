package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/render/contract"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return noon.Add(-d) }

// available is a replica at rest, which each case changes in one respect.
func available() Replica {
	return Replica{
		Name: "pool-0", Awake: true, Published: true, Online: true, Scaled: true, Exposed: true,
		Pods: []Pod{{Name: "pod", UID: "pod", Admitted: true, Started: ago(time.Hour)}},
		VM: &VM{UID: "vm", Generation: 1, Record: Record{Generation: 1}, Disks: []Disk{{
			Name: "root", Wanted: true, Volume: true, Claim: true, Ready: true, Filled: true, Source: Source{Proven: true},
		}}},
	}
}

func stopped(r *Replica) { r.Scaled, r.Pods, r.Online = false, nil, false }

func leased(r *Replica) { r.Lease, r.VM.Record.Lease, r.VM.Record.Used = "lease", "lease", true }

func used(r *Replica) { stopped(r); r.VM.Record.Used = true }

func noDisk(r *Replica, source Source) {
	stopped(r)
	r.VM.Disks[0] = Disk{Name: "root", Wanted: true, Source: source}
}

func exited(r *Replica, count int, at time.Time) {
	r.Pods[0].Exited, r.Notes = at, Notes{Exits: count, LastExit: "pod"}
}

func TestDecide(t *testing.T) {
	const (
		standby, preparing, free, busy = contract.StateStandby, contract.StatePreparing, contract.StateAvailable, contract.StateLeased
		resetting, waiting, failed     = contract.StateResetting, contract.StateWaiting, contract.StateFailed
	)
	gated := []Pod{{Name: "new"}}
	for name, c := range map[string]struct {
		change func(*Replica)
		state  contract.State
		action Action
		cause  string
		after  time.Duration
	}{
		"at rest":                        {change: func(*Replica) {}, state: free},
		"a merge is no use":              {change: func(r *Replica) { r.VM.Generation++ }, state: free, action: WriteRecord},
		"surplus goes to standby":        {change: func(r *Replica) { r.Awake = false }, state: standby, action: ScaleDown},
		"standby gets no record":         {change: func(r *Replica) { noDisk(r, Source{}); r.Awake, r.VM.Record = false, Record{} }, state: standby},
		"a lease wakes a sleeper":        {change: func(r *Replica) { stopped(r); r.Awake, r.Lease = false, "lease" }, state: preparing, action: ScaleUp},
		"a fit VM admits a pod":          {change: func(r *Replica) { r.Pods = gated }, state: preparing, action: AdmitPod},
		"a lease is marked before":       {change: func(r *Replica) { r.Pods, r.Lease = gated, "lease" }, state: preparing, action: WriteRecord},
		"a new config replaces the pod":  {change: func(r *Replica) { r.Pods[0].Outdated = true }, state: preparing, action: EvictPod},
		"but not during a lease":         {change: func(r *Replica) { leased(r); r.Pods[0].Outdated = true }, state: busy},
		"a lease outlasts an eviction":   {change: func(r *Replica) { leased(r); r.Pods[0].Deleted = ago(time.Hour) }, state: busy},
		"a lease resumes":                {change: func(r *Replica) { leased(r); r.Pods, r.VM.On = gated, true }, state: busy, action: AdmitPod},
		"an evicted pod gets a moment":   {change: func(r *Replica) { r.Pods[0].Deleted = ago(time.Second) }, state: preparing, after: 2 * time.Second},
		"and is then killed":             {change: func(r *Replica) { r.Pods[0].Deleted = ago(ShortGrace) }, state: preparing, action: KillPod},
		"a pod on a lost node":           {change: func(r *Replica) { r.Pods[0].Deleted, r.Pods[0].Hurried = ago(time.Hour), true }, state: failed, cause: "--force"},
		"an exit is counted":             {change: func(r *Replica) { r.Pods[0].Exited = noon }, state: preparing, action: WriteNotes},
		"the first is replaced at once":  {change: func(r *Replica) { exited(r, 1, noon) }, state: preparing, action: KillPod},
		"the third fails, and backs off": {change: func(r *Replica) { exited(r, 3, noon) }, state: failed, cause: "keeps exiting", after: 10 * time.Second},
		"the back-off has a limit":       {change: func(r *Replica) { exited(r, 500, noon) }, state: failed, after: 5 * time.Minute},
		"a steady pod is forgiven":       {change: func(r *Replica) { r.Notes.Exits = 3 }, state: free, action: WriteNotes},
		"a pod that never registers":     {change: func(r *Replica) { r.Online = false }, state: failed, cause: "kubectl logs pod"},
		"one that has just dropped out":  {change: func(r *Replica) { r.Online, r.OnlineChanged = false, noon }, state: preparing, after: overdue},
		"a pod that cannot start":        {change: func(r *Replica) { r.Pods[0].Problem = "no image" }, state: failed, cause: "no image"},
		"a pod that cannot be made":      {change: func(r *Replica) { r.Pods, r.PodProblem = nil, "quota" }, state: failed, cause: "quota"},

		"a missing address starts no pod": {change: func(r *Replica) { r.Pods, r.Obstacle.Cause = gated, "address" }, state: waiting, action: ScaleDown, cause: "address"},
		"and stops none":                  {change: func(r *Replica) { r.Obstacle.Cause = "address" }, state: free, cause: "address"},
		"nor does an outage":              {change: func(r *Replica) { r.VM, r.Blind = nil, true }, state: waiting},
		"a VM that has gone does":         {change: func(r *Replica) { r.VM = nil }, state: waiting, action: ScaleDown},

		"a reset stops the pod":             {change: func(r *Replica) { r.VM.Record.Used, r.VM.On = true, true }, state: resetting, action: ScaleDown},
		"then the VM":                       {change: func(r *Replica) { used(r); r.VM.On = true }, state: resetting, action: HaltVM},
		"then deletes the disk":             {change: used, state: resetting, action: DeleteDisk},
		"though another lease waits":        {change: func(r *Replica) { used(r); r.Lease = "next" }, state: resetting, action: DeleteDisk},
		"Retain keeps it":                   {change: func(r *Replica) { used(r); r.VM.Retain = true }, state: contract.StateRetained, cause: "jumpset reset pool-0"},
		"until asked":                       {change: func(r *Replica) { used(r); r.VM.Retain = true; r.Notes.Ticket = Ticket(*r) }, state: resetting, action: WriteRecord},
		"but not by an old request":         {change: func(r *Replica) { used(r); r.VM.Retain, r.Notes.Ticket = true, "old" }, state: contract.StateRetained, action: WriteNotes},
		"InPlaceReuse never resets":         {change: func(r *Replica) { r.VM.Reuse, r.VM.Record.Used, r.VM.On = true, true, true }, state: free},
		"quarantine leaves the VM on":       {change: func(r *Replica) { used(r); r.Quarantined, r.VM.On = true, true }, state: contract.StateQuarantined},
		"and starts no pod for a new lease": {change: func(r *Replica) { used(r); r.Quarantined, r.VM.Reuse, r.Lease = true, true, "next" }, state: contract.StateQuarantined},

		"disks are made at once":        {change: func(r *Replica) { noDisk(r, Source{}) }, state: preparing, action: CreateDisk},
		"or left to power-on":           {change: func(r *Replica) { noDisk(r, Source{}); r.LateDisks = true }, state: preparing, action: ScaleUp},
		"the first import is awaited":   {change: func(r *Replica) { noDisk(r, Source{Pending: "new"}) }, state: preparing, cause: "image new", after: time.Minute},
		"and fails the replica":         {change: func(r *Replica) { noDisk(r, Source{Pending: "new", Problem: "404"}) }, state: failed, cause: "404", after: time.Minute},
		"a later one is not awaited":    {change: func(r *Replica) { noDisk(r, Source{Pending: "new", Fallback: "old"}) }, state: preparing, action: CreateDisk, after: time.Minute},
		"except for a disk that lasts":  {change: func(r *Replica) { noDisk(r, Source{Pending: "new", Fallback: "old"}); r.VM.Reuse = true }, state: preparing, cause: "image new", after: time.Minute},
		"a new image moves an idle one": {change: func(r *Replica) { r.VM.Disks[0].Outdated = true }, state: resetting, action: ScaleDown},
		"an unproven source does not":   {change: func(r *Replica) { r.VM.Disks[0].Outdated, r.VM.Disks[0].Source.Proven = true, false }, state: free, after: time.Minute},
		"an empty disk is no loss": {change: func(r *Replica) {
			used(r)
			r.VM.Reuse, r.VM.Disks[0] = true, Disk{Name: "root", Wanted: true, Volume: true, Outdated: true, Unfilled: true}
		}, state: resetting, action: DeleteDisk, after: time.Minute},
		"one being restored would be": {change: func(r *Replica) {
			used(r)
			r.VM.Reuse, r.VM.Disks[0].Outdated, r.VM.Disks[0].Filled, r.VM.Disks[0].Ready = true, true, false, false
		}, state: preparing, cause: "to be filled", after: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			r := available()
			c.change(&r)
			plan := Decide(r, noon)
			assert.Equal(t, c.state, plan.State)
			assert.Equal(t, c.action, plan.Step.Action)
			assert.Contains(t, plan.Cause, c.cause)
			assert.Equal(t, c.after, plan.After)
		})
	}
}

func TestKeepImages(t *testing.T) {
	root := []string{"root"}
	old := Image{Name: "old", Imported: true, Serves: root}
	for name, c := range map[string]struct {
		images []Image
		uses   []ImageUse
		held   []string
	}{
		"in use":                       {[]Image{{Name: "old", Imported: true}}, []ImageUse{{"root", "old"}}, []string{"old"}},
		"its successor is not synced":  {[]Image{old}, []ImageUse{{"root", "new"}}, []string{"old"}},
		"its successor is importing":   {[]Image{old, {Name: "new", Cloning: true}}, []ImageUse{{"root", "new"}}, []string{"old"}},
		"its successor has imported":   {[]Image{old, {Name: "new", Imported: true}}, []ImageUse{{"root", "new"}}, []string{"new"}},
		"a clone still needs it":       {[]Image{{Name: "old", Imported: true, Cloning: true}}, nil, []string{"old"}},
		"another disk's image is late": {[]Image{old}, []ImageUse{{"data", "new"}}, nil},
		"the pool has gone":            {[]Image{old}, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var held []string
			for _, image := range KeepImages(c.images, c.uses) {
				if image.Held {
					held = append(held, image.Name)
				}
			}
			assert.Equal(t, c.held, held)
		})
	}
}
