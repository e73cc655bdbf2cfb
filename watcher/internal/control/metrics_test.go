package control

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func TestOnlyAFinishedResetIsTimed(t *testing.T) {
	resetting := lifecycle.Status{State: contract.StateResetting, Reason: lifecycle.ReasonUsed}
	for name, c := range map[string]struct {
		state  contract.State
		reason lifecycle.Reason
		timed  bool
	}{
		"new disks follow":        {contract.StatePreparing, lifecycle.ReasonDiskFilling, true},
		"it is not needed":        {contract.StateStandby, lifecycle.ReasonNotNeeded, true},
		"a lease has waited":      {contract.StateLeased, lifecycle.ReasonExporterStarting, true},
		"it goes on":              {contract.StateResetting, lifecycle.ReasonResetRequested, false},
		"a lease slips in":        {contract.StateLeased, lifecycle.ReasonServing, false},
		"the target is cut off":   {contract.StateWaiting, lifecycle.ReasonTargetUnreachable, false},
		"the pool is suspended":   {contract.StateStandby, lifecycle.ReasonSuspended, false},
		"it is put in quarantine": {contract.StateQuarantined, lifecycle.ReasonQuarantined, false},
		"its pod does not stop":   {contract.StateFailed, lifecycle.ReasonPodDoesNotStop, false},
	} {
		measureChange(name, resetting, lifecycle.Status{State: c.state, Reason: c.reason})
		assert.Equal(t, c.timed, resetTime.DeleteLabelValues(name), name)
	}
}
