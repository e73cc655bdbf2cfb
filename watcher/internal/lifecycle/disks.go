package lifecycle

import (
	"cmp"
	"slices"
)

// replaceable says whether to delete a disk because its template has changed.
func (d decision) replaceable(disk Disk) bool {
	source := disk.Source
	empty := disk.Unfilled || !disk.Filled && !d.VM.Record.Used
	switch {
	case !disk.Stored() || disk.Deleting:
		return false
	case empty && source.Pending != "":
		// Power-on clones the template's image, even one that will never import.
		return source.Problem != "" && source.Fallback != "" && disk.From != "" && disk.From != source.Fallback
	case empty:
		return disk.Outdated
	}
	// A working disk is not traded for a mistyped URL, nor taken from a lease that may have written to it.
	return disk.Outdated && d.VM.Disposable() && (source.Proven && !d.leased() || d.VM.Selected)
}

// HeedsSources is false for a replica at rest that nothing in a Disk's Source can move.
func (r Replica) HeedsSources() bool {
	return r.Wish.Awake || slices.ContainsFunc(r.Leases, func(l Lease) bool { return !l.Ended }) ||
		r.VM != nil && slices.ContainsFunc(r.VM.Disks, func(d Disk) bool {
			return d.Stored() && (d.Outdated || !d.Filled)
		})
}

// changesUnseen says that no event of this replica's would tell of the next change:
// another replica proves its new source, or filling it has taken too long.
func (d Disk) changesUnseen() bool {
	return d.Outdated && !d.Source.Proven || d.Volume && !d.Ready || d.Source.Pending != ""
}

// prepareDisks returns a disk to create, if any, and the worst of what keeps the
// VM from being fit.
func (d decision) prepareDisks() (step Step, worst Problem) {
	for _, disk := range d.VM.Disks {
		if disk.Wanted {
			create, problem := d.prepareDisk(disk)
			step, worst = cmp.Or(step, create), worst.Or(problem)
		}
	}
	return step, worst
}

func (d decision) prepareDisk(disk Disk) (Step, Problem) {
	filling := func() Problem { return Await(ReasonDiskFilling, "waiting for disk %s to be filled", disk.Name) }
	switch source := disk.Source; {
	case disk.Foreign:
		return Step{}, Fault(ReasonNameTaken,
			"a DataVolume or PVC named %s exists and was not made for this replica; delete it, or give the set another name",
			disk.Name)
	case disk.Deleting:
		return Step{}, awaitDeletion(disk)
	case disk.Claim && !disk.Volume:
		// A new DataVolume would adopt it.
		return Step{}, Await(ReasonDiskDeleting,
			"PVC %s has no DataVolume; if it stays, run `jumpset reset %s` to replace it", disk.Name, d.Name)
	case disk.Ready:
		return Step{}, Problem{}
	case disk.Problem != "":
		return Step{}, Fault(ReasonDiskFailed, "%s", disk.Problem)
	case disk.Volume:
		return Step{}, filling()
	case source.Pending == "" && d.DisksAtPowerOn:
		return Step{}, Problem{}
	case source.Pending == "":
		return Step{Action: CreateDisk, Name: disk.Name}, filling()
	// A disk that will last is worth the wait for an import that is going well.
	case source.Fallback != "" && (d.VM.Disposable() || source.Problem != ""):
		return Step{Action: CreateDisk, Name: disk.Name, Image: source.Fallback}, filling()
	case source.Problem != "":
		return Step{}, Fault(ReasonDiskFailed, "%s", source.Problem)
	default:
		return Step{}, Await(ReasonImageImporting, "waiting for image %s to import", source.Pending)
	}
}
