// Package bake runs the builders of a target: it starts each, and makes its image from its root
// disk once the guest has finished. That image does not exist before, so nothing can clone a disk
// that is still being installed.
package bake

import (
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
)

// facts are what is known of a builder.
type facts struct {
	// image says that its image exists, filled that the copy has finished, and unfilled that it certainly has not.
	image, filled, unfilled bool
	failed                  bool
	// sourceReady says that no import is awaited.
	sourceReady bool
	// busy says that the VM is on, or its instance is being deleted.
	busy bool
	// finished says that its instance has ended by itself, and poweredOff that the guest did that.
	finished, poweredOff bool
	// evicted says that the instance has lost its pod, so a guest that has powered off was told to.
	evicted bool
	overdue bool
	// reports says that the guest writes its result to the console.
	reports bool
	console string
	// disks says that it has some, and intact that its root disk is there to stay.
	disks, intact bool
}

// step is the next thing to do. The zero value is to wait.
type step struct {
	action action
	// why is for fail.
	why string
}

type action string

const (
	start   action = "StartBake"
	publish action = "PublishImage"
	fail    action = "FailBake"
	discard action = "DiscardImage"
	// wipe ends the instance, and then deletes the disks.
	wipe action = "WipeBuilder"
)

func decide(f facts) step {
	switch {
	case f.filled && (f.busy || f.finished || f.disks):
		return step{action: wipe}
	case f.unfilled && !f.intact:
		// The copy has lost its source, and would wait for ever.
		return step{action: discard}
	case f.image, f.failed:
		return step{}
	case f.finished:
		return whenFinished(f)
	case f.busy:
		return whenBusy(f)
	case f.disks:
		// A bake that was interrupted starts again from its source.
		return step{action: wipe}
	case f.sourceReady:
		return step{action: start}
	}
	return step{}
}

func whenBusy(f facts) step {
	switch {
	case strings.Contains(f.console, contract.BakeFailed):
		return step{fail, "its cloud-init has failed"}
	case f.overdue:
		return step{fail, "it has not powered off within storage.prepare.timeout"}
	}
	return step{}
}

func whenFinished(f facts) step {
	switch {
	case f.evicted, !f.intact:
		return step{action: wipe}
	case !f.poweredOff:
		return step{fail, "it has crashed"}
	case f.reports && !strings.Contains(f.console, contract.BakeDone):
		return step{fail, "it has powered off before cloud-init had ended"}
	}
	return step{action: publish}
}
