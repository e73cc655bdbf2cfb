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

func notesOf(facts lifecycle.Replica) string {
	return strings.Join(describeReplica(&observe.Replica{Facts: facts, Exporter: &jumpstarter.Exporter{}}).Notes, "\n")
}

func TestATargetThatOnlyTheWatcherReachesNeedsAContext(t *testing.T) {
	facts := lifecycle.Replica{
		TargetUnreachable: true, Obstacle: lifecycle.Await(lifecycle.ReasonTargetUnreachable, "no such host"),
		Reported: lifecycle.Status{State: contract.StateAvailable, Reason: lifecycle.ReasonIdle},
	}
	assert.Contains(t, notesOf(facts), "--target-context")

	facts.Reported = lifecycle.Status{State: contract.StateWaiting, Reason: lifecycle.ReasonTargetUnreachable}
	assert.NotContains(t, notesOf(facts), "--target-context")
}

func TestACrashIsSaidOnce(t *testing.T) {
	facts := lifecycle.Replica{
		Exits:    lifecycle.Exits{Count: 1, End: "exit status 137"},
		Reported: lifecycle.Status{State: contract.StateLeased},
	}
	assert.Equal(t, "its last exporter ended with exit status 137", notesOf(facts))

	facts.Reported.Cause = "the exporter keeps exiting, last with exit status 137"
	assert.Empty(t, notesOf(facts))
}
