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

// WaitReason is why a lease waits.
type WaitReason string

// The reasons.
const (
	// WaitNoMatch means that no replica matches it, so it waits for an exporter that is not jumpset's.
	WaitNoMatch WaitReason = "NoMatch"
	// WaitNotAssigned means that its replica is free. If that lasts, Jumpstarter is down or a policy denies it.
	WaitNotAssigned WaitReason = "NotAssigned"
	// WaitStarting means that its replica is being prepared or reset.
	WaitStarting WaitReason = "Starting"
	// WaitBlocked means that its replica is `Waiting`, has failed, or is overdue.
	WaitBlocked WaitReason = "Blocked"
	// WaitNotWoken means that its replica is on standby. If that lasts, no watcher is running.
	WaitNotWoken WaitReason = "NotWoken"
	// WaitSuspended means that its pool has `suspend: true`.
	WaitSuspended WaitReason = "Suspended"
	// WaitAllLeased means that other leases have, or wait for, every replica that matches it.
	WaitAllLeased WaitReason = "AllLeased"
	// WaitOutOfService means that none is free, and some are retained, quarantined or leaving Git.
	WaitOutOfService WaitReason = "OutOfService"
)
