package watcher

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

func TestATargetThatOnlyTheWatcherReachesNeedsAContext(t *testing.T) {
	seen := &observe.Replica{Exporter: &jumpstarter.Exporter{}, Facts: lifecycle.Replica{
		TargetUnreachable: true, Obstacle: lifecycle.Await(contract.ReasonTargetUnreachable, "no such host"),
	}}
	for reported, hinted := range map[contract.Reason]bool{"NotNeeded": true, "TargetUnreachable": false} {
		contract.SetStatus(seen.Exporter, contract.Status{State: contract.StateStandby, Reason: reported})
		assert.Equal(t, hinted, strings.Contains(strings.Join(describeReplica(seen).Notes, ""), "--target-context"))
	}
}
