package lifecycle

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
)

// Plan is what to do for a replica now, and how to describe it.
type Plan struct {
	State  contract.State
	Reason Reason
	// Cause says what it waits for or what has failed, and what to do about it.
	Cause string
	// Guest, unless zero, replaces that of the Status.
	Guest Guest
	Step  Step
	// Needs is what the step may not take from a cache.
	Needs Freshness
	// After, if not zero, is when to decide again though nothing has changed.
	After time.Duration
	// awaitsHook says that the pod is to be stopped once its afterLease hook is done.
	awaitsHook bool
}

// Action is a kind of write. The watcher can die between any two requests.
type Action string

// The actions, in the order of a replica's life.
const (
	Hold        Action = "Hold"
	WriteRecord Action = "WriteRecord"
	CreateDisk  Action = "CreateDisk"
	// MakeManual migrates a VM before anybody starts it.
	MakeManual Action = "MakeManual"
	// BootVM also writes the record.
	BootVM   Action = "BootVM"
	ScaleUp  Action = "ScaleUp"
	AdmitPod Action = "AdmitPod"
	// ClosePod marks a pod, and CloseQueue then empties the Exporter's devices.
	ClosePod   Action = "ClosePod"
	CloseQueue Action = "CloseQueue"
	ScaleDown  Action = "ScaleDown"
	// EvictPod lets a pod finish any lease, DismissPod only lets its drivers close, and
	// KillPod not even that. ForgetPod does not wait to hear from its node.
	DismissPod Action = "DismissPod"
	EvictPod   Action = "EvictPod"
	KillPod    Action = "KillPod"
	ForgetPod  Action = "ForgetPod"
	// HaltVM lets the guest shut down, and CutPower does not.
	HaltVM     Action = "HaltVM"
	CutPower   Action = "CutPower"
	DeleteDisk Action = "DeleteDisk"
	Release    Action = "Release"
	// ReleaseLeftovers halts a VM among them first.
	ReleaseLeftovers Action = "ReleaseLeftovers"

	WriteExits       Action = "WriteExits"
	DropResetRequest Action = "DropResetRequest"
)

// Step is one write. The zero value is none.
type Step struct {
	Action Action
	// Name is that of the pod or the disk.
	Name string
	// Image, for CreateDisk, replaces the template's source.
	Image string
	// Mode is for AdmitPod, and Lease for ClosePod or a pod that resumes.
	Mode   Mode
	Lease  types.UID
	Record Record
	Exits  Exits
}

func do(action Action, name string) Plan { return Plan{Step: Step{Action: action, Name: name}} }

// as describes a plan, unless it has met a fault on its way.
func (p Plan) as(state contract.State, why Problem) Plan {
	if why.NeedsPerson {
		state = contract.StateFailed
	}
	if p.State != contract.StateFailed {
		p.State, p.Reason, p.Cause = state, why.Reason, why.Cause
	}
	return p
}

func (p Plan) why() Problem { return Problem{Reason: p.Reason, Cause: p.Cause} }

// Within has the plan made again after a time at the latest. A zero time changes nothing.
func (p Plan) Within(wait time.Duration) Plan {
	if p.After == 0 || 0 < wait && wait < p.After {
		p.After = wait
	}
	return p
}
