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

// mutant replaces a piece of a file of watcher/internal/lifecycle.
type mutant struct{ rule, file, old, replacement string }

var mutants = []mutant{
	{"held while awake", "protect.go", "d.leased() || d.pod.Admitted || d.wanted() && !d.Quarantined", "d.leased()"},
	{"leftovers are released", "protect.go", "case d.Holds.Leftovers &&", "case false &&"},
	{"the queue is closed", "protect.go", "case d.Exporter.QueueOpen &&", "case false &&"},
	{"a switch of policy closes it", "protect.go", "d.pod.Outdated || d.VM != nil && !d.VM.Reuse ||", ""},
	{"an unlisted replica has left Git", "replica.go", "l == NotListed ||", ""},
	{"so has one with no pool", "replica.go", "poolPatience = 2 * time.Minute", "poolPatience = 2000 * time.Hour"},
	{"pods and leases are read afresh", "decide.go", "plan.Needs = plan.needs(", "plan.Needs = ^users & plan.needs("},
	{"a lease keeps its VM", "decide.go", "case d.inUse():", "case false:"},
	{"a quarantined VM is left alone", "decide.go", "case d.Quarantined:", "case false:"},
	{"only a person resets under Retain", "decide.go", "vm.spent() && vm.Disposable():", "vm.spent():"},
	{"ended leases are counted", "record.go", "if lease.Ended && !record.Counted.has(lease) {", "if false {"},
	{"a lease never inherits a used VM", "record.go", "case first, shared &&", "case first, true &&"},
	{
		"either of two leases may be the user", "record.go", "d.isActive(d.VM.Record.Lease) || undecided",
		"d.isActive(d.VM.Record.Lease) || undecided && false",
	},
	{"and neither resumes", "record.go", "case !shared && record.together(lease):", "case false:"},
	{"an unknown past is kept", "record.go", "UnknownPast: d.VM.hasDisks() && !d.VM.Reuse", "UnknownPast: false"},
	{
		"a request covers what its author saw", "reset.go", "request.Token != d.resetToken()",
		"request.Token != d.resetToken() && !vm.Record.Used",
	},
	{"a disk goes after its guest", "reset.go", "return plan, !d.VM.running()", "return plan, true"},
	{"a new image spares lasting disks", "disks.go", "disk.Outdated && d.VM.Disposable() &&", "disk.Outdated &&"},
	{"a warm VM is booted", "decide.go", "if d.VM.awaitsBoot() &&", "if false &&"},
	{"and gets new disks with new user data", "renew.go", "chosen = Disk.Stored", "chosen = d.replaceable"},
	{"unless they are meant to last", "renew.go", `record.Booted != "" && d.VM.Disposable()`, `record.Booted != ""`},
	{"a hook may finish", "pods.go", "d.AfterLeaseHook == 0 ||", "true ||"},
	{
		"one pod at a time", "pods.go", "case d.pod.Admitted:\n\t\treturn d.tendPod()",
		"case d.pod.Admitted && gated < 0:\n\t\treturn d.tendPod()",
	},
	{"even if the last only lingers", "pods.go", "gated >= 0 && !d.departing.Admitted:", "gated >= 0:"},
	{"a pod that has had its lease gets a deadline", "pods.go", "return DismissPod", "return EvictPod"},
	{"a kept disk gets a shutdown", "reset.go", "case !keepsData && (", "case (!keepsData || true) && ("},
	{"a finished instance is cleared", "reset.go", "case vm.On || vm.Finished:", "case vm.On:"},
	{"a lost pod is replaced", "pods.go", "return d.pod.NodeLost &&", "return false &&"},
	{"so is one that misses its lease", "pods.go", "case !d.Exporter.Idle:", "case true:"},
}

var brokenHistory = regexp.MustCompile(`seed \d+: .*`)

func TestEveryRuleMatters(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.rule, func(t *testing.T) {
			cmd := exec.Command("go", "test", "-vet=off", "-overlay", m.overlay(t), "./watcher/internal/simulation",
				"-run", "Random", "-histories", "5000")
			cmd.Dir = cluster.Root(t)
			output, _ := cmd.CombinedOutput()
			found := brokenHistory.Find(output)
			require.NotNil(t, found, "no history goes wrong without it:\n%s", output)
			t.Log(string(found))
		})
	}
}

func (m mutant) overlay(t *testing.T) string {
	original := filepath.Join(cluster.Root(t), "watcher", "internal", "lifecycle", m.file)
	source, err := os.ReadFile(original)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), m.old), "the rule must stand once in %s", m.file)

	mutated, overlay := filepath.Join(t.TempDir(), m.file), filepath.Join(t.TempDir(), "overlay.json")
	require.NoError(t, os.WriteFile(mutated, []byte(strings.Replace(string(source), m.old, m.replacement, 1)), 0o600))
	text, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutated}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, text, 0o600))
	return overlay
}
