package lifecycle

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	// tooManyExits in a row make a replica Failed, and steady is how long an
	// exporter must run for earlier ones to be forgiven.
	tooManyExits = 3
	steady       = time.Minute

	firstBackOff = 5 * time.Second
	lastBackOff  = 5 * time.Minute

	// outagePoll is how often to ask whether Jumpstarter is back. A new pod is tried
	// each outageRetry all the same, in case only the watcher cannot reach it.
	outagePoll  = 2 * time.Second
	outageRetry = 2 * time.Minute
)

// Exits counts the exporters in a row that ended with no lease ending.
type Exits struct {
	Count int
	// Last is the pod whose exit was seen last.
	Last types.UID
	// End is that pod's, which outlives it here.
	End string
}

func writeExits(exits Exits) Plan { return Plan{Step: Step{Action: WriteExits, Exits: exits}} }

// replaceExited counts an exit, and leaves the pod, with its log, for the back-off.
func (d decision) replaceExited() Plan {
	if outage := d.Exporter.Outage(); outage.Exists() {
		return d.awaitJumpstarter().as(contract.StateWaiting, outage)
	}
	if d.Exits.Last != d.pod.UID {
		d.Exits = Exits{Count: d.Exits.Count + 1, Last: d.pod.UID, End: d.pod.End}
		return d.starting(writeExits(d.Exits))
	}
	if wait := d.until(d.pod.Exited, d.backOff()); wait > 0 {
		return d.starting(Plan{After: wait})
	}
	return d.starting(do(KillPod, d.pod.Name))
}

func (d decision) backOff() time.Duration {
	switch {
	case d.Exits.Count < 2:
		return 0
	case d.leased():
		return firstBackOff
	}
	return min(firstBackOff<<min(d.Exits.Count-2, 10), lastBackOff)
}

// awaitJumpstarter counts no exit.
func (d decision) awaitJumpstarter() Plan {
	switch seen := (Exits{Last: d.pod.UID, End: d.pod.End}); {
	case d.Exits != seen:
		return writeExits(seen)
	case d.until(d.pod.Exited, outageRetry) == 0:
		return do(KillPod, d.pod.Name)
	}
	return Plan{After: outagePoll}
}

func (d decision) forgiveSteadyPod() Plan {
	if d.Exits.Count == 0 {
		return Plan{}
	}
	if wait := d.until(d.pod.Started, steady); wait > 0 {
		return Plan{After: wait}
	}
	return writeExits(Exits{})
}
