package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Record is a VM's past. It is stored on the VM, so it lasts exactly as long as
// the disks that it describes. The zero value is a VM never yet prepared.
type Record struct {
	// Generation is the VM's when it was last known to be clean.
	Generation int64 `json:"generation"`
	// Used is cleared only by a finished reset.
	Used bool `json:"used,omitempty"`
	// Lease is the last one that the VM was handed to.
	Lease types.UID `json:"lease,omitempty"`
	// Settled marks the newest ended lease that Used accounts for.
	Settled Bookmark `json:"settled,omitzero"`
	// Asked says that a reset that a person asked for is under way.
	Asked bool `json:"asked,omitempty"`
	// Epoch counts the VM's uses and its resets.
	Epoch int `json:"epoch,omitempty"`
}

// Bookmark is a place in a replica's leases, by Jumpstarter's clock.
type Bookmark struct {
	// Began is in Unix seconds, and Leases are the UIDs of those that began then.
	Began  int64  `json:"began"`
	Leases string `json:"leases"`
}

// With returns the bookmark that also covers a lease.
func (b Bookmark) With(lease types.UID, began time.Time) Bookmark {
	switch {
	case began.Unix() > b.Began:
		return Bookmark{began.Unix(), string(lease)}
	case began.Unix() == b.Began:
		b.Leases += " " + string(lease)
	}
	return b
}

func (b Bookmark) after(other Bookmark) bool {
	if b.Began != other.Began {
		return b.Began > other.Began
	}
	covered := strings.Fields(other.Leases)
	return slices.ContainsFunc(strings.Fields(b.Leases), func(lease string) bool { return !slices.Contains(covered, lease) })
}

// Ticket is the request that resets a replica's VM as it is now. It is void once
// another lease has used the VM.
func Ticket(r Replica) string {
	return ticket(r.VM.UID, decision{Replica: r}.account())
}

func ticket(vm types.UID, record Record) string {
	return fmt.Sprintf("%s/%d/%s", vm, record.Epoch, record.Settled.Leases)
}

// account brings the record up to date with every sign of use.
func (d decision) account() Record {
	record := d.VM.Record
	if d.serving() {
		return record
	}
	touched := d.touched()
	if record.Generation == 0 {
		if !touched && !d.wanted() && d.Notes.Ticket == "" {
			return record
		}
		// No pod is admitted before the first record, so older leases had another VM.
		record = Record{Generation: d.VM.Generation, Settled: d.Ended}
	}
	if d.on(countEndedLeases) && d.Ended.after(record.Settled) {
		record.Used, record.Settled = true, d.Ended
	}
	switch {
	case d.Lease != "" && !record.Asked && d.handedOut(record, touched):
		return d.leased(record)
	case record.Used:
	case !touched:
		record.Generation = d.VM.Generation
	// While an exporter runs, a lease may yet slip in and have to be left alone.
	case d.VM.Reuse || d.VM.Record.Generation == 0 || !slices.ContainsFunc(d.Pods, Pod.live):
		record.Used = true
		record.Epoch++
	}
	return record
}

// handedOut says whether the assigned lease is already the VM's user.
func (d decision) handedOut(record Record, touched bool) bool {
	live := slices.ContainsFunc(d.Pods, Pod.live) && d.on(markLiveLease)
	if d.VM.Reuse {
		return live || (record.Used || touched) && !d.Quarantined
	}
	return (live || !d.on(markOnlyWithPod)) && (!record.Used || !d.on(markOnlyClean))
}

func (d decision) leased(record Record) Record {
	record.Used, record.Lease = true, d.Lease
	record.Epoch++
	return record
}

// serving says that the assigned lease is the one that the VM was handed to.
func (d decision) serving() bool {
	return d.Lease != "" && d.Lease == d.VM.Record.Lease
}

// touched says whether the VM shows signs of use, which remain when a Lease has
// been deleted unseen.
func (d decision) touched() bool {
	vm := d.VM
	if d.on(countPowerOn) && (vm.On || vm.Instance) {
		return true
	}
	if vm.Record.Generation == 0 {
		return d.on(countUnknownDisks) && vm.hasData()
	}
	// A merge adds one to the generation. Power on and off again adds two.
	if changes := vm.Generation - vm.Record.Generation; d.on(countPowerCycles) && (changes < 0 || changes > 1) {
		return true
	}
	return d.on(countFlashes) && slices.ContainsFunc(vm.Disks, func(disk Disk) bool { return disk.Flashed && disk.Stored() })
}
