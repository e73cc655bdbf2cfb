package lifecycle

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
)

// tooManyExits in a row make a replica Failed.
const tooManyExits = 3

// Exits counts the exporters in a row that ended while they were needed.
type Exits struct {
	Count int
	// Last is the pod whose exit was seen last.
	Last types.UID
	// End is that pod's, which outlives it here.
	End string
}

func (e Exits) note() string {
	if e.End == "" {
		return ""
	}
	return "its last exporter ended with " + e.End
}

// whenCrashed leaves the pod, with its log, for the back-off.
func (d *decision) whenCrashed() course {
	d.countExit(cmp.Or(d.pod.End, "no status"))
	c, backOff := course{wait: awaitStart}, d.backOff()
	if d.Exporter.Outage.Exists() {
		// A new pod is tried now and then all the same, in case only the watcher cannot reach Jumpstarter.
		d.exits.Count = 0
		c, backOff = d.awaitJumpstarter(), overdue
	}
	if d.lasted(backOff, "back-off", d.pod.Name) {
		c.step = Step{Action: EvictPod, Name: d.pod.Name}
	}
	return c
}

func (d *decision) countExit(end string) {
	if d.exits.Last != d.pod.UID {
		d.exits = Exits{Count: d.exits.Count + 1, Last: d.pod.UID, End: end}
	}
}

func (d *decision) backOff() time.Duration {
	switch {
	case d.exits.Count < 2:
		return 0
	case len(d.Leases) > 0:
		return moment
	}
	return min(moment<<min(d.exits.Count-2, 10), patience/2)
}

func (d *decision) awaitJumpstarter() course {
	// No event tells of its return.
	d.reached(d.now.Add(moment))
	return course{state: contract.StateWaiting, wait: d.Exporter.Outage}
}

func (d *decision) keepsExiting() Problem {
	if d.exits.Count < tooManyExits {
		return Problem{}
	}
	return Fault(contract.ReasonExporterKeepsExiting,
		"the exporter keeps exiting, last with %s; read more with `kubectl logs --previous deployment/%s`",
		d.exits.End, d.Name)
}

func (d *decision) forgiveSteadyPod() {
	if d.exits.End != "" && d.lasted(steady, "steadiness", d.pod.Name) {
		d.exits = Exits{}
	}
}

// unsteadiness is the deadline for a run of exits, each of which has started the other waits anew.
func (d *decision) unsteadiness() string {
	if d.exits.End == "" || !d.lasted(patience, "exits", "") {
		return ""
	}
	return "for over " + inWords(patience) + ", no exporter has stayed up; check Jumpstarter, and read the replica's Events"
}
