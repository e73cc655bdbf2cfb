package contract

import (
	"time"
)

// WaitingLease is how `jumpset status` describes a lease that has no exporter yet.
type WaitingLease struct {
	Name   string    `json:"name"`
	Client string    `json:"client"`
	Since  time.Time `json:"since"`
	// Wants is its selector, or the name of an exporter.
	Wants string `json:"wants"`
	// Pools are those that could serve it.
	Pools []string `json:"pools"`
	// Reason is a code for the Cause that keeps its meaning from release to release.
	Reason WaitReason `json:"reason"`
	Cause  string     `json:"cause"`
}

// WaitReason is why a lease waits. docs/status.md lists them.
type WaitReason string

// The reasons.
const (
	WaitNoMatch      WaitReason = "NoMatch"
	WaitNotAssigned  WaitReason = "NotAssigned"
	WaitStarting     WaitReason = "Starting"
	WaitBlocked      WaitReason = "Blocked"
	WaitNotWoken     WaitReason = "NotWoken"
	WaitSuspended    WaitReason = "Suspended"
	WaitAllLeased    WaitReason = "AllLeased"
	WaitOutOfService WaitReason = "OutOfService"
)
