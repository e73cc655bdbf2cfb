package lifecycle

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/contract"
)

// Member is what scaling knows of a replica: what Git says, and what the last decision about it found.
type Member struct {
	Name, Set, Variant string
	Index              int
	Scaling            contract.Scaling
	Labels             labels.Set
	// Pool is nil if it is missing or cannot be read.
	Pool *contract.Pool

	Listing          Listing
	Disabled, Leased bool
	Standing         Standing
	// Outdated says that it is Free, and waits for its turn in a rollout.
	Outdated bool
	// Since is when it got its Standing, and CameUp when it last became Free.
	Since, CameUp time.Time
	Wish          Wish

	// Status is for the metrics, and for saying why a lease waits.
	Status contract.Status
}

// Standing is how near a replica is to taking a lease.
type Standing int

// The standings.
const (
	// Coming is being made ready, or will be once it is woken or its lease is over.
	Coming Standing = iota
	Free
	// Lacking waits for something that is out of the watcher's hands.
	Lacking
	Broken
	// Withdrawn can be returned to the pool only by a person or by Git.
	Withdrawn
)

// StandingOf returns the standing that goes with a state.
func StandingOf(state contract.State, listing Listing) Standing {
	if listing != Listed && listing != PoolMissing {
		return Withdrawn
	}
	switch state {
	case contract.StateAvailable:
		return Free
	case contract.StateWaiting:
		return Lacking
	case contract.StateFailed:
		return Broken
	case contract.StateRetained, contract.StateQuarantined:
		return Withdrawn
	default:
		return Coming
	}
}

// After returns the member with what it takes over from its last version.
func (m Member) After(last Member, now time.Time) Member {
	m.Since, m.CameUp, m.Wish = last.Since, last.CameUp, last.Wish
	if m.Standing != last.Standing || m.Since.IsZero() {
		m.Since = now
	}
	if m.Standing == Free {
		m.CameUp = m.Since
	}
	return m
}

// Wish is what scaling wants of a replica. The zero value is standby.
type Wish struct {
	Awake bool
	// Turn lets it leave service to catch up with Git. StoppedBy is the failed
	// replica that keeps it from that.
	Turn      bool
	StoppedBy string
	// Starved is a lease that only Withdrawn and Free replicas match, of which this is the first.
	Starved string
}

// FirstWish is that of a watcher which has just started. A replica is held while it is awake, and
// one that is also out of service counts as taking its turn, so that no more leave than a rollout allows.
func FirstWish(r Replica) Wish {
	awake := r.Holds.Management
	return Wish{Awake: awake, Turn: awake && !r.Exporter.Leasable && len(r.Leases) == 0}
}

// Demand is a lease that waits for an exporter, or is booked to.
type Demand struct {
	Lease, Client string
	// Exporter is set when it asks for one by name.
	Exporter      string
	AllowDisabled bool
	Selector      labels.Selector
	// Since is when it was made or, if it is Booked, when it is to begin.
	Since  time.Time
	Booked bool
}

// Matches says whether Jumpstarter could give the lease a replica.
func (lease Demand) Matches(m *Member) bool {
	if lease.Exporter == "" {
		return !m.Disabled && lease.Selector.Matches(m.Labels)
	}
	return lease.Exporter == m.Name && (!m.Disabled || lease.AllowDisabled)
}
