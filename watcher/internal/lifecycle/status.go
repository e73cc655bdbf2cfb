package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// Reason is a code for programs to match, beside a sentence for people. Each keeps
// its meaning, and docs/status.md lists them all.
type Reason string

// The reasons.
const (
	ReasonIdle             Reason = "Idle"
	ReasonNotNeeded        Reason = "NotNeeded"
	ReasonLeftGit          Reason = "LeftGit"
	ReasonServing          Reason = "Serving"
	ReasonLeaseNotPickedUp Reason = "LeaseNotPickedUp"
	ReasonSuspended        Reason = "Suspended"
	ReasonAwaitsRollout    Reason = "AwaitsRollout"
	ReasonRolloutStopped   Reason = "RolloutStopped"
	ReasonQuarantined      Reason = "Quarantined"

	ReasonUsed           Reason = "Used"
	ReasonUnknownPast    Reason = "UnknownPast"
	ReasonResetRequested Reason = "ResetRequested"
	ReasonNewImage       Reason = "NewImage"

	ReasonImageImporting Reason = "ImageImporting"
	ReasonDiskFilling    Reason = "DiskFilling"
	ReasonDiskDeleting   Reason = "DiskDeleting"
	ReasonDiskFailed     Reason = "DiskFailed"
	ReasonNameTaken      Reason = "NameTaken"
	ReasonVMCannotStart  Reason = "VMCannotStart"
	ReasonBooting        Reason = "Booting"
	ReasonBootTimedOut   Reason = "BootTimedOut"
	ReasonVMNotReported  Reason = "VMNotReported"

	ReasonExporterStarting     Reason = "ExporterStarting"
	ReasonExporterStopping     Reason = "ExporterStopping"
	ReasonExporterKeepsExiting Reason = "ExporterKeepsExiting"
	ReasonExporterOffline      Reason = "ExporterOffline"
	ReasonPodCannotStart       Reason = "PodCannotStart"
	ReasonPodDoesNotStop       Reason = "PodDoesNotStop"

	ReasonNotSynced              Reason = "NotSynced"
	ReasonConfigUnreadable       Reason = "ConfigUnreadable"
	ReasonConfigPending          Reason = "ConfigPending"
	ReasonNoAddress              Reason = "NoAddress"
	ReasonNoToken                Reason = "NoToken"
	ReasonBadCredentials         Reason = "BadCredentials"
	ReasonTargetUnreachable      Reason = "TargetUnreachable"
	ReasonJumpstarterUnreachable Reason = "JumpstarterUnreachable"
	ReasonWatcherRefused         Reason = "WatcherRefused"
)

// Problem is a cause with its remedy. The zero value is no problem.
type Problem struct {
	Reason Reason
	Cause  string
	// NeedsPerson says that it will not go away by itself.
	NeedsPerson bool
}

// Await returns a problem that should go away by itself.
func Await(reason Reason, format string, args ...any) Problem {
	return Problem{Reason: reason, Cause: fmt.Sprintf(format, args...)}
}

// Fault returns a problem that needs a person.
func Fault(reason Reason, format string, args ...any) Problem {
	return Problem{Reason: reason, Cause: fmt.Sprintf(format, args...), NeedsPerson: true}
}

// Exists is false for the zero value.
func (p Problem) Exists() bool { return p.Reason != "" }

// Or returns p, unless it does not exist or only the other needs a person.
func (p Problem) Or(other Problem) Problem {
	if !p.Exists() || other.NeedsPerson && !p.NeedsPerson {
		return other
	}
	return p
}

// Status is what the watcher has said of a replica.
type Status struct {
	State  contract.State
	Reason Reason
	Cause  string
	// Alarm is what needs a person though the replica goes on.
	Alarm string
	// Since is when it entered State, and ReasonSince when it got Reason.
	Since, ReasonSince time.Time
	// LastAvailable is when it last became Available.
	LastAvailable time.Time
	Guest         Guest
}

// Next returns the status after a plan.
func (s Status) Next(plan Plan, now time.Time) Status {
	if plan.State != s.State {
		s.Since = now
		if plan.State == contract.StateAvailable {
			s.LastAvailable = now
		}
	}
	if plan.Reason != s.Reason {
		s.ReasonSince = now
	}
	s.State, s.Reason, s.Cause = plan.State, plan.Reason, plan.Cause
	s.Guest = cmp.Or(plan.Guest, s.Guest)
	return s
}
