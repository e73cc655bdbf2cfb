package control

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func TestOnlyAFinishedResetIsTimed(t *testing.T) {
	for name, c := range map[string]struct {
		next  lifecycle.Plan
		timed bool
	}{
		"new disks follow":      {lifecycle.Plan{VM: lifecycle.VMCloning}, true},
		"it is not needed":      {lifecycle.Plan{VM: lifecycle.VMResting, Intent: lifecycle.Rest}, true},
		"the target is cut off": {lifecycle.Plan{VM: lifecycle.VMUnknown}, false},
		"the pool is suspended": {lifecycle.Plan{VM: lifecycle.VMResting, Intent: lifecycle.Drain}, false},
		"Retain is merged":      {lifecycle.Plan{VM: lifecycle.VMKept}, false},
	} {
		measurePhase(name, lifecycle.VMUsed, time.Second, c.next)
		assert.Equal(t, c.timed, resetTime.DeleteLabelValues(name), name)
	}
}
