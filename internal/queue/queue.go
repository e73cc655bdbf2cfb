// Package queue is how `jumpset status` describes a lease that waits.
package queue

import (
	"time"
)

// Lease waits for an exporter.
type Lease struct {
	Name   string    `json:"name"`
	Client string    `json:"client"`
	Since  time.Time `json:"since"`
	// Wants is its selector, or the name of an exporter.
	Wants string `json:"wants"`
	// Pools are those that could serve it.
	Pools []string `json:"pools"`
	// Reason is a code for the Cause that keeps its meaning from release to release.
	Reason Reason `json:"reason"`
	Cause  string `json:"cause"`
}

// Reason is why a lease waits. docs/status.md lists them.
type Reason string

// The reasons.
const (
	NoMatch      Reason = "NoMatch"
	NotAssigned  Reason = "NotAssigned"
	Starting     Reason = "Starting"
	Blocked      Reason = "Blocked"
	NotWoken     Reason = "NotWoken"
	Suspended    Reason = "Suspended"
	AllLeased    Reason = "AllLeased"
	OutOfService Reason = "OutOfService"
)
