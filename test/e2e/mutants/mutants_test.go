//go:build e2e

// Package mutants_test shows that each rule of the watcher's matters. It takes one
// out of the source, with `go test -overlay`, and expects the simulation to find
// a history that goes wrong.
package mutants_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/cluster"
)

// mutant replaces a piece of a file of watcher/internal.
type mutant struct{ rule, file, old, replacement string }

var mutants = []mutant{
	// Who has the VM.
	{"a lease keeps its VM", "lifecycle/vm.go", "case d.held():\n\t\treturn VMLeased",
		"case false:\n\t\treturn VMLeased"},
	{"until its session has closed", "lifecycle/lock.go", `d.lock.Pod == "" && d.lock.Lease == ""`, `d.lock.Pod == ""`},
	{"or its exporter is gone", "lifecycle/lock.go", "lock.Ended && !d.pod.Live()", "lock.Ended"},
	{"the end of a lease is noted", "lifecycle/lock.go", "lock.Ended = true", "lock.Ended = false"},
	{"the lock is closed first", "lifecycle/lock.go", "case need != offer, pod.Evicted:", "case pod.Evicted:"},
	{"the queue is closed", "lifecycle/lock.go", "if d.Exporter.QueueOpen &&", "if false &&"},
	{"held while awake", "lifecycle/holds.go", " || d.pod.Admitted || d.intent.awake()", ""},
	{"leftovers are released", "lifecycle/holds.go", "case d.Holds.Leftovers &&", "case false &&"},

	// What becomes of its disks.
	{"a quarantined VM is left alone", "lifecycle/intent.go", "case d.Quarantined, ", "case "},
	{"so is one whose pool is unreadable", "lifecycle/intent.go", ", d.Listing == Unreadable:", ":"},
	{"only a person resets under Retain", "lifecycle/vm.go", "used && vm.Disposable()", "used"},
	{"an unknown past is kept", "observe/management.go", "!migrated && r.Facts.VM.HasDisks()", "!migrated && false"},
	{"a request covers what its author saw", "lifecycle/lock.go", "d.lock.Epoch, d.lock.Dirty)", `0, "")`},
	{"a disk goes after its guest", "lifecycle/disks.go", "if d.VM.Running() {", "if false {"},
	{"a kept disk gets a shutdown", "lifecycle/halt.go", "case !keepsData && (", "case (!keepsData || true) && ("},
	{"a finished instance is cleared", "lifecycle/halt.go", "case vm.On, vm.Finished:", "case vm.On:"},
	{"a new image spares lasting disks", "lifecycle/disks.go", "case !d.VM.Disposable():", "case false:"},
	{"a warm VM is booted", "lifecycle/vm.go", "case d.awaitsBoot():", "case false:"},
	{"and gets new disks with a new spec", "lifecycle/vm.go", `lock.Booted != "" && d.VM.Disposable()`, "false"},
	{"a stranded clone is replaced in a lease", "lifecycle/vm.go", "step: d.mendDisks(), ", ""},
	{"a PVC that lingers is awaited", "observe/disks.go", "Claim: claim != nil}",
		"Claim: claim != nil && volume != nil}"},
	{"a clean VM gets a new key", "observe/observe.go", `, "/", r.Facts.VM.Lock.Cleaned)`, ")"},
	{"only a finished bake is an image", "bake/decide.go", "case f.reports &&", "case false &&"},

	// That every lease is served, or the status says why not.
	{"a lost pod is replaced", "lifecycle/pod.go", "case pod.NodeLost:", "case false:"},
	{"so is one that misses its lease", "lifecycle/pod.go", `if d.awaited != "" {`, "if false {"},
	{"and one that never registers", "lifecycle/pod.go", "&& !pod.Evicted {", "&& false {"},
	{"and one whose config is outdated", "observe/pods.go", "described.Outdated = described.Admitted",
		"described.Outdated = false"},
	{"a missing pool has left Git", "lifecycle/decide.go", `d.lasted(overdue, "pool", "")`, "false"},
	{"every wait has a deadline", "lifecycle/clock.go", "if p.deadline > 0 &&", "if false &&"},
	{"so has a run of exits", "lifecycle/exits.go", `!d.lasted(patience, "exits", "")`, "true"},
	{"a starving lease is an alarm", "lifecycle/decide.go", `if d.Wish.Starved != "" {`, "if false {"},
	{"also one that is assigned", "lifecycle/decide.go", "if taken && ", "if false && taken && "},
	{"and a VM that cannot start", "observe/guest.go", "if machine.On() && !boot.Runs {", "if false {"},

	// What is read, and when.
	{"steps rest on live facts", "lifecycle/plan.go", "default:\n\t\treturn Live", "default:\n\t\treturn Cached"},
	{"some on all of them", "lifecycle/plan.go", "return AllLive", "return Live"},
	{"the pods are live", "observe/observe.go", "r.asAsked(management, lifecycle.Live)", "management"},
	{"and the lock's lease", "observe/management.go", "read.Fresh(true), holder", "read, holder"},
	{"what a task has read brings it back", "control/controller.go", "{ c.readers.add(subject, t) }", "{}"},
	{"so does a cluster's return", "control/controller.go", "c.readers.add(anyHealth, t)", ""},
	{"and a new wish", "control/scale.go", "c.enqueue(Task{Replica: member.Name})", ""},
	{"a hold is in the ledger", "control/steps.go", "if len(p.seen.Holds.Target) > 0 {", "if false {"},
}

// rareMutants each have a history that is written out.
var rareMutants = []mutant{
	{"a pod with no lock may have the VM", "lifecycle/lock.go", "!vm.HasLock && d.pod.Live()", "false"},
	{"an early pod waits for its VM", "lifecycle/pod.go", "if need == offer {\n\t\treturn course{step: d.openFor",
		"if true {\n\t\treturn course{step: d.openFor"},
	{"and starts meanwhile", "lifecycle/vm.go", "return prepare", "return retire"},
	{"a copy with no source is discarded", "bake/decide.go", "case f.unfilled && !f.intact:", "case false:"},
	{"a restored image is not", "bake/decide.go", "case f.unfilled &&", "case f.image && !f.filled &&"},
	{"a config never has an old revision", "control/publish.go", "Replaces, s.ResourceVersion)", `Replaces, "")`},
	{"a failure counts against its variant", "observe/pools.go", "Variant: r.Spec.Variant, ", ""},
	{"the lock is live", "observe/target.go", "kube.Locks.Get(r.asAsked(read, lifecycle.Live), ", "kube.Locks.Get(r.asAsked(read, lifecycle.Live).Cached(), "},
	{"so is the VM", "observe/target.go", "kube.VMs.Get(read, ", "kube.VMs.Get(read.Cached(), "},
	{"a target that has left Git is found", "control/scale.go", "c.findTargets(read)", ""},
}

var brokenHistory = regexp.MustCompile(`seed \d+: .*`)

func TestEveryRuleMatters(t *testing.T) {
	expectBroken(t, "Random", mutants)
	expectBroken(t, "Rare", rareMutants)
}

func expectBroken(t *testing.T, histories string, mutants []mutant) {
	for _, m := range mutants {
		t.Run(m.rule, func(t *testing.T) {
			cmd := exec.Command("go", "test", "-vet=off", "-overlay", m.overlay(t), "./watcher/internal/simulation",
				"-run", histories, "-histories", "5000")
			cmd.Dir = cluster.Root(t)
			output, _ := cmd.CombinedOutput()
			found := brokenHistory.Find(output)
			require.NotNil(t, found, "no history goes wrong without it:\n%s", output)
			t.Log(string(found))
		})
	}
}

func (m mutant) overlay(t *testing.T) string {
	original := filepath.Join(cluster.Root(t), "watcher", "internal", m.file)
	source, err := os.ReadFile(original)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), m.old), "the rule must stand once in %s", m.file)

	mutated, overlay := filepath.Join(t.TempDir(), "mutated.go"), filepath.Join(t.TempDir(), "overlay.json")
	require.NoError(t, os.WriteFile(mutated, []byte(strings.Replace(string(source), m.old, m.replacement, 1)), 0o600))
	text, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutated}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, text, 0o600))
	return overlay
}
