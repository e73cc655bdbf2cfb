package lifecycle

import (
	"time"

	"github.com/jumpset/jumpset/render/contract"
)

// Plan is what to do for a replica now, and how to describe it.
type Plan struct {
	State contract.State
	// Cause says what it waits for or what has failed, and what to do about it.
	Cause string
	Step  Step
	// Hold and Release are apart from Step so that neither can block the other.
	Hold, Release bool
	// Unregister forgets the last exporter, so that no lease is given to it and no
	// later pod is taken to have registered. It comes before Step.
	Unregister bool
	// After, if not zero, is when to decide again though nothing has changed.
	After time.Duration
	// Confirm says to act only on a plan made from uncached reads.
	Confirm bool
}

// Action is a kind of write.
type Action string

// The actions. Each is one request, so the watcher can die between any two.
const (
	WriteRecord Action = "WriteRecord"
	WriteNotes  Action = "WriteNotes"
	ScaleUp     Action = "ScaleUp"
	ScaleDown   Action = "ScaleDown"
	AdmitPod    Action = "AdmitPod"
	// EvictPod lets a pod finish any lease; KillPod gives it ShortGrace.
	EvictPod   Action = "EvictPod"
	KillPod    Action = "KillPod"
	HaltVM     Action = "HaltVM"
	CreateDisk Action = "CreateDisk"
	DeleteDisk Action = "DeleteDisk"
)

// Step is one write. The zero value is none.
type Step struct {
	Action Action
	// Name is that of the pod or the disk.
	Name string
	// Image, for CreateDisk, replaces the template's source.
	Image  string
	Record Record
	Notes  Notes
}

// as describes a plan, unless it has met a fault on its way.
func (p Plan) as(state contract.State, cause string) Plan {
	if p.State != contract.StateFailed {
		p.State, p.Cause = state, cause
	}
	return p
}

// blockedBy describes a plan that a problem holds up.
func (p Plan) blockedBy(problem Problem, otherwise contract.State) Plan {
	if problem.Fault {
		return p.as(contract.StateFailed, problem.Cause)
	}
	return p.as(otherwise, problem.Cause)
}

func do(action Action, name string) Plan { return Plan{Step: Step{Action: action, Name: name}} }

func write(record Record) Plan { return Plan{Step: Step{Action: WriteRecord, Record: record}} }

func note(notes Notes) Plan { return Plan{Step: Step{Action: WriteNotes, Notes: notes}} }
