package lifecycle

import (
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Record is a VM's past. It is stored on the VM before its first disk, so it lasts
// as long as the disks that it describes. The zero value is no record.
type Record struct {
	Exists bool `json:"-"`
	// Used is cleared only by a finished reset.
	Used bool `json:"used,omitempty"`
	// UnknownPast says that it had disks before it had a record.
	UnknownPast bool `json:"unknownPast,omitempty"`
	// Lease is the one that may go on using it.
	Lease types.UID `json:"lease,omitempty"`
	// FirstLease is when the first lease since its reset began, in Unix seconds.
	FirstLease int64 `json:"firstLease,omitempty"`
	// Counted are the ended leases that Used accounts for.
	Counted EndedLeases `json:"settled,omitzero"`
	// Booted is the Boot.Revision that the watcher has booted its disks with.
	Booted string `json:"booted,omitempty"`
	// BootedAt is when, in Unix milliseconds, for as long as it runs from that boot.
	BootedAt int64 `json:"bootedAt,omitempty"`
	// Stopped says that the guest has since stopped by itself before it was on offer, and been restarted.
	Stopped bool `json:"stopped,omitempty"`
	// ResetAccepted says that a reset that a person asked for is under way.
	ResetAccepted bool `json:"asked,omitempty"`
	// Epoch counts its uses and its resets, so that a request to reset covers no later one.
	Epoch int `json:"epoch,omitempty"`
}

// EndedLeases is a set of leases: all that began before a time, and some more.
type EndedLeases struct {
	Before int64 `json:"began"`
	// UIDs are separated by spaces.
	UIDs string `json:"leases"`
}

func (e EndedLeases) has(lease Lease) bool {
	return lease.Began < e.Before || slices.Contains(strings.Fields(e.UIDs), string(lease.UID))
}

// endedOf returns a set with the ended leases, and none of the others.
func endedOf(leases []Lease) EndedLeases {
	newestEnded, oldestActive := int64(0), int64(math.MaxInt64)
	for _, lease := range leases {
		if lease.Ended {
			newestEnded = max(newestEnded, lease.Began)
		} else {
			oldestActive = min(oldestActive, lease.Began)
		}
	}
	before := min(newestEnded, oldestActive)
	var uids []string
	for _, lease := range leases {
		if lease.Ended && lease.Began >= before {
			uids = append(uids, string(lease.UID))
		}
	}
	return EndedLeases{before, strings.Join(uids, " ")}
}

// together says that a lease began so soon after the VM's first that the exporter
// may have picked up either. Jumpstarter decides from a cache.
func (r Record) together(lease Lease) bool { return lease.Began-r.FirstLease <= 10 }

// recordUse brings the VM's record up to date.
func (d decision) recordUse() Record {
	record := d.VM.Record
	if !record.Exists {
		if !d.wanted() && !d.VM.hasDisks() && !d.VM.running() && !d.pod.Admitted && d.ResetRequest.Token == "" {
			return record
		}
		// No pod is admitted before the first record, so ended leases had another VM.
		record = Record{
			Exists:      true,
			Counted:     endedOf(d.Leases),
			Used:        d.VM.hasDisks(),
			UnknownPast: d.VM.hasDisks() && !d.VM.Reuse,
		}
	}
	if d.VM.Reuse {
		record.UnknownPast = false
	}
	if record.FirstLease == 0 && d.lostLease() {
		record.Used, record.FirstLease = true, d.now.Unix()
		record.Epoch++
	}
	for _, lease := range d.Leases {
		if lease.Ended && !record.Counted.has(lease) {
			record = d.count(record, lease)
		}
	}
	if slices.ContainsFunc(d.Leases, func(l Lease) bool { return l.Ended && !record.Counted.has(l) }) {
		record.Counted = endedOf(d.Leases)
	}
	if d.leased() && d.leasesMayHaveBegun(record) {
		for _, lease := range d.active {
			record = d.count(record, lease)
		}
	}
	// KubeVirt takes the spec as it is when it makes the instance, which may be long after the boot.
	if started := d.VM.Boot.Started; started != "" && record.Booted != "" && started != record.Booted {
		record.Booted = outdatedBoot
	}
	flashed := slices.ContainsFunc(d.VM.Disks, func(disk Disk) bool { return disk.Flashed && disk.Stored() })
	// In quarantine it is there to be worked on.
	if !d.VM.running() || d.Quarantined {
		record.BootedAt = 0
	}
	if !record.Used && (d.VM.running() && record.BootedAt == 0 || flashed) {
		record.Used = true
		record.Epoch++
	}
	return record
}

// outdates says whether a stored record has to be written again. On a VM that is bound
// to be wiped, the end of its lease and of its boot are not worth it.
func (d decision) outdates(stored Record) bool {
	if d.VM.spent() && d.VM.Disposable() && !d.leased() && !d.Quarantined {
		stored.Counted, stored.BootedAt = d.VM.Record.Counted, d.VM.Record.BootedAt
	}
	return stored != d.VM.Record
}

// lostLease says that a lease has had the VM, or may have, and its Lease is deleted.
func (d decision) lostLease() bool {
	if mark := d.pod.ClosedFor; mark != "" {
		return !slices.ContainsFunc(d.Leases, func(l Lease) bool { return l.UID == mark })
	}
	// An exit may as well be a restart of Jumpstarter, so it costs only what is cheap.
	unseen := !d.pod.Exited.IsZero() && d.pod.Exited.Before(d.WatchedSince) &&
		d.Exits.Last != d.pod.UID && !d.pod.Closed
	return unseen && !d.leased() && d.VM.Disposable()
}

// leasesMayHaveBegun is false while the active leases can only be waiting.
func (d decision) leasesMayHaveBegun(record Record) bool {
	switch {
	case record.ResetAccepted:
		return false
	case d.pod.Admitted:
		return true
	case d.Quarantined:
		return d.isActive(record.Lease)
	case record.Used || d.VM.running() && record.BootedAt == 0:
		return true
	case record.BootedAt != 0 && d.active[len(d.active)-1].Began > time.UnixMilli(record.BootedAt).Unix():
		// Only a pod that came after the boot can have drawn it, and that may be gone unseen.
		return true
	case d.VM.awaitsBoot() || d.bootIsOutdated():
		return false
	}
	// Of two, neither may resume, so the VM stays clean until a pod picks one.
	_, unfit := d.prepareDisks()
	return (len(d.active) == 1 || d.VM.Reuse) && !unfit.Exists() && !d.VM.Problem.Exists()
}

// count returns the record after one more assignment.
func (d decision) count(record Record, lease Lease) Record {
	// A pod that reuses the VM goes on so, whatever the policy has become.
	shared := d.VM.Reuse || d.pod.live() && d.pod.Mode == ServeMany
	// What was done to it by hand is no reason to take it from a lease that has a pod.
	first := record.FirstLease == 0 && record.Lease == "" &&
		(!record.Used || d.pod.live() && (d.pod.Mode == ServeOne || record.UnknownPast))
	switch {
	case lease.UID == record.Lease:
	case first, shared && !d.isActive(record.Lease):
		record.Used, record.Lease, record.FirstLease = true, lease.UID, lease.Began
		record.Epoch++
	case !shared && record.together(lease):
		record.Lease = ""
	}
	return record
}

func (d decision) isActive(lease types.UID) bool {
	return slices.ContainsFunc(d.active, func(l Lease) bool { return l.UID == lease })
}

// inUse says that an assigned lease has the VM, rather than waits for it.
func (d decision) inUse() bool {
	// Such a pod serves one lease at most, so whichever it has picked had a clean VM.
	undecided := d.pod.live() && d.pod.Mode == ServeOne && !d.pod.Killed && !d.podIsLost() &&
		slices.ContainsFunc(d.active, d.VM.Record.together)
	return d.isActive(d.VM.Record.Lease) || undecided
}

// InUse says whether a lease is using a replica's VM.
func InUse(r Replica) bool { return newDecision(r, r.WatchedSince).inUse() }
