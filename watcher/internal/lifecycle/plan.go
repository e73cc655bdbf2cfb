package lifecycle

import (
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// Plan is what to do for a replica now, and how to describe it.
type Plan struct {
	Step Step
	// After, if not zero, is when to decide again though nothing has changed.
	After time.Duration
	// Memory is for the next decision.
	Memory Memory

	Intent Intent
	VM     VMPhase
	Pod    PodPhase
	// Status has no Since.
	Status contract.Status
	// Listing is the replica's, but a pool that has been missing for long lists nothing.
	Listing Listing
	// Outdated says that the replica serves only until the rollout reaches it.
	Outdated bool
}

// Memory is what one decision about a replica leaves for the next. Nothing is lost with it but time and detail.
type Memory struct {
	Waits Waits
	Exits Exits
	Guest Guest
}

// Step is one write. The zero value is none. The watcher can die between any two requests.
type Step struct {
	Action Action
	// Name is that of the pod or the disk.
	Name string
	// Image, for CreateDisk, replaces the template's source.
	Image string
	// Lock is what the actions on the lock, and BootVM, write.
	Lock contract.Lock
}

// Action is a kind of write.
type Action string

// The actions, in the order of a replica's life.
const (
	Hold       Action = "Hold"
	Migrate    Action = "Migrate"
	MakeLock   Action = "MakeLock"
	CreateDisk Action = "CreateDisk"
	BootVM     Action = "BootVM"
	ScaleUp    Action = "ScaleUp"
	OpenLock   Action = "OpenLock"
	AdmitPod   Action = "AdmitPod"
	// UpdateLock closes it, names its next pod, or notes that a lease has ended or a guest has stopped.
	UpdateLock Action = "UpdateLock"
	CloseQueue Action = "CloseQueue"
	ScaleDown  Action = "ScaleDown"
	// EvictPod has a pod end itself, after any lease. KillPod leaves it no time for that,
	// and ForgetPod does not wait to hear from its node.
	EvictPod  Action = "EvictPod"
	KillPod   Action = "KillPod"
	ForgetPod Action = "ForgetPod"
	MarkDirty Action = "MarkDirty"
	// HaltVM lets the guest shut down, and CutPower does not.
	HaltVM     Action = "HaltVM"
	CutPower   Action = "CutPower"
	DeleteDisk Action = "DeleteDisk"
	MarkClean  Action = "MarkClean"
	Release    Action = "Release"
	// ReleaseLeftovers halts a VM among them first.
	ReleaseLeftovers Action = "ReleaseLeftovers"
	DropResetRequest Action = "DropResetRequest"
)

// Freshness is how much is read past the caches, which may not yet show a lease or the watcher's own last write.
type Freshness int

// The levels.
const (
	Cached Freshness = iota
	// Live is who has the VM and whether it runs: the lock, its lease, the pods, the VM and its instance.
	Live
	// AllLive is every object of the replica's.
	AllLive
)

// Needs is how fresh the facts must be that an action is decided on.
func (a Action) Needs() Freshness {
	switch a {
	case "", Hold, ScaleUp, ScaleDown, CreateDisk:
		// These cost nothing if they are wrong.
		return Cached
	case MakeLock, MarkDirty, MarkClean, OpenLock, KillPod, Release, ReleaseLeftovers:
		return AllLive
	default:
		return Live
	}
}
