package lifecycle

import (
	"strings"
	"time"
)

// Every wait is one of these long, unless Git says otherwise.
const (
	// moment is how long others may take to hear of a change before that is worth a word.
	moment = 5 * time.Second
	// prompt is for what a working program does at once.
	prompt = 30 * time.Second
	// steady is how long something must last to be believed.
	steady = time.Minute
	// overdue is for a pod to come or go, a disk to go, or a sync to finish.
	overdue = 2 * time.Minute
	// patience is for all that has no other deadline.
	patience = 10 * time.Minute
	// transfer is for an import or a clone to show any progress.
	transfer = time.Hour
)

// Waits has when each wait began, by the watcher's own clock. It is kept in memory: a
// watcher that starts waits anew, which delays a deadline and never shortens one.
type Waits map[wait]time.Time

// wait is what is waited for, and of whom.
type wait struct{ what, whom string }

// clock times the waits of one decision. A wait goes on for as long as each decision asks about it.
type clock struct {
	now         time.Time
	before, own Waits
	// next is how long it is until the first of them is over, or 0.
	next time.Duration
}

func newClock(waits Waits, now time.Time) *clock {
	return &clock{now: now, before: waits, own: Waits{}}
}

// lasted says whether a wait has gone on for so long.
func (c *clock) lasted(limit time.Duration, what, whom string) bool {
	began, ok := c.before[wait{what, whom}]
	if !ok {
		began = c.now
	}
	c.own[wait{what, whom}] = began
	return c.reached(began.Add(limit))
}

// reached says whether a time has come, and otherwise has the decision made again then.
func (c *clock) reached(at time.Time) bool {
	left := at.Sub(c.now)
	if left > 0 && (c.next == 0 || left < c.next) {
		c.next = left
	}
	return left <= 0
}

// judge turns a problem into a fault once it is past its deadline.
func (c *clock) judge(p Problem) Problem {
	if p.deadline > 0 && c.lasted(p.deadline, p.Cause, p.progress) {
		return Fault(p.Reason, "after %s, still: %s", inWords(p.deadline), p.Cause)
	}
	return p
}

func inWords(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
