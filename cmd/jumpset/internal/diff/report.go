// Package diff says what syncing one render after another would do to running
// pools. It compares rendered objects, so that no change can go unreported, and
// looks at the input only to name the field responsible. It talks to no cluster.
package diff

import (
	"slices"

	"github.com/jumpset/jumpset/render"
)

// Effect is what a change means for a running pool.
type Effect string

// The effects.
const (
	Harmless          Effect = "harmless"
	SparesDisks       Effect = "has no effect on existing disks"
	AtNextPowerOn     Effect = "applies at next power-on"
	RestartsExporters Effect = "restarts exporters"
	ChangesAddresses  Effect = "changes addresses"
	LosesCapacity     Effect = "loses capacity"
	WeakensIsolation  Effect = "weakens isolation"
	Refused           Effect = "is refused"
	LosesData         Effect = "loses data"
)

// Effects are in rising order of gravity. A new address restarts its exporter too.
var Effects = []Effect{
	Harmless, SparesDisks, AtNextPowerOn, RestartsExporters, ChangesAddresses,
	LosesCapacity, WeakensIsolation, Refused, LosesData,
}

// rank is less for no effect than for any.
func (e Effect) rank() int { return slices.Index(Effects, e) }

// Has reports whether any change has an effect.
func (r Report) Has(effect Effect) bool {
	has := func(change Change) bool { return change.Effect == effect }
	return slices.ContainsFunc(r.Others, has) ||
		slices.ContainsFunc(r.Pools, func(pool Pool) bool { return slices.ContainsFunc(pool.Changes, has) })
}

// Report is the meaning of a change. It holds no content of any object.
type Report struct {
	// Effect is the gravest of all, or empty if the two renders are equal.
	Effect Effect `json:"effect,omitempty"`
	// Pools are those that change.
	Pools []Pool `json:"pools"`
	// Others are the changes to objects that pass through.
	Others []Change `json:"others"`
	Totals Totals   `json:"totals"`
}

// Pool is the changes to one pool.
type Pool struct {
	// Name is namespace/name. Was is the former one of a pool that has moved.
	Name string `json:"name"`
	Was  string `json:"was,omitempty"`
	// Overlay is set in a repository of several.
	Overlay string   `json:"overlay,omitempty"`
	Changes []Change `json:"changes"`
	Totals  Totals   `json:"totals"`
}

// Totals are what is taken, with every replica running.
type Totals struct {
	Before render.Totals `json:"before"`
	After  render.Totals `json:"after"`
	// WarmBefore and WarmAfter are what runs with no lease.
	WarmBefore render.Totals `json:"warmBefore,omitzero"`
	WarmAfter  render.Totals `json:"warmAfter,omitzero"`
	// Instancetypes says that some CPU and memory is theirs, and so not counted.
	Instancetypes bool `json:"instancetypes,omitempty"`
}

// Change is one thing that happens to one or more replicas.
type Change struct {
	Effect   Effect   `json:"effect"`
	Summary  string   `json:"summary"`
	Replicas []string `json:"replicas,omitempty"`
	// Disks are namespace/name of those that the summary speaks of.
	Disks   []string `json:"disks,omitempty"`
	Objects []Object `json:"objects"`
	Causes  []Cause  `json:"causes,omitempty"`
	// Overlay is set, in a repository of several, for objects that pass through.
	Overlay string `json:"overlay,omitempty"`
}

// Object is one that changes, on one cluster.
type Object struct {
	render.Ref
	Cluster render.Cluster `json:"cluster"`
}

// Cause is an input field that differs.
type Cause struct {
	Field string `json:"field"`
	// File and Line are on the new side, or on the old for a field that is gone.
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	// Old and New are JSON, or "unset". Both are empty if they might be secret.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}
