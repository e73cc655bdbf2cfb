package lifecycle

import (
	"cmp"
	"slices"

	"github.com/jumpset/jumpset/internal/contract"
)

// replaceable says whether to delete a disk because its template has changed.
func (d *decision) replaceable(disk Disk) bool {
	source := disk.Source
	empty := disk.Unfilled || !disk.Filled && d.lock.Dirty == ""
	switch {
	case !disk.Stored(), disk.Deleting:
		return false
	case empty && source.Pending != "":
		// Power-on clones the template's image, even one that will never import.
		return disk.Stranded && source.Fallback != ""
	case empty:
		return disk.Outdated
	case !d.VM.Disposable():
		return false
	}
	// A working disk is not traded for a mistyped URL.
	return disk.Outdated && (source.Proven || d.VM.Selected)
}

// deleteDisks halts the VM and deletes the chosen disks. It has a wait until they are gone.
func (d *decision) deleteDisks(chosen func(Disk) bool) course {
	c := d.halt(chosen)
	if d.VM.Running() {
		return c
	}
	for _, disk := range slices.Backward(d.VM.Disks) {
		if !chosen(disk) {
			continue
		}
		c.wait = awaitDeletion(disk)
		if !disk.Deleting {
			c.step = Step{Action: DeleteDisk, Name: disk.Name}
		}
	}
	return c
}

func awaitDeletion(disk Disk) Problem {
	return Await(contract.ReasonDiskDeleting,
		"waiting for disk %s to be deleted; if it stays, look for a pod that mounts its PVC, or a finalizer",
		disk.Name).within(overdue)
}

// prepareDisks returns a disk to create, if any, and the worst of what keeps the VM from being fit.
func (d *decision) prepareDisks() (step Step, worst Problem) {
	for _, disk := range d.VM.Disks {
		if disk.Wanted {
			create, problem := d.prepareDisk(disk)
			step, worst = cmp.Or(step, create), worst.Or(problem)
		}
	}
	return step, worst
}

func (d *decision) prepareDisk(disk Disk) (Step, Problem) {
	switch {
	case disk.Foreign:
		return Step{}, Fault(contract.ReasonNameTaken,
			"a DataVolume or PVC named %s exists and was not made for this replica; delete it, or give the set another name",
			disk.Name)
	case disk.Deleting:
		return Step{}, awaitDeletion(disk)
	case disk.Claim && !disk.Volume:
		// A new DataVolume would adopt it.
		return Step{}, Await(contract.ReasonDiskDeleting,
			"PVC %s has no DataVolume; if it stays, run `jumpset reset %s` to replace it",
			disk.Name, d.Name).within(overdue)
	case disk.Ready:
		return Step{}, Problem{}
	case disk.Problem != "":
		return Step{}, Fault(contract.ReasonDiskFailed, "%s", disk.Problem)
	case disk.Volume:
		return Step{}, d.awaitFilling(disk)
	}
	return d.createDisk(disk)
}

func (d *decision) createDisk(disk Disk) (Step, Problem) {
	switch source := disk.Source; {
	case source.Pending == "" && d.DisksAtPowerOn:
		return Step{}, Problem{}
	case source.Pending == "":
		return Step{Action: CreateDisk, Name: disk.Name}, d.awaitFilling(disk)
	// A disk that will last is worth the wait for an import that is going well.
	case source.Fallback != "" && (d.VM.Disposable() || source.Problem != ""):
		return Step{Action: CreateDisk, Name: disk.Name, Image: source.Fallback}, d.awaitFilling(disk)
	case source.Problem != "":
		return Step{}, Fault(contract.ReasonDiskFailed, "%s", source.Problem)
	case source.Baking > 0:
		wait := Await(contract.ReasonImageImporting, "waiting for image %s to be baked", source.Pending)
		return Step{}, d.awaitTransfer(disk, wait).within(transfer + source.Baking)
	default:
		return Step{}, d.awaitTransfer(disk,
			Await(contract.ReasonImageImporting, "waiting for image %s to import", source.Pending))
	}
}

func (d *decision) awaitFilling(disk Disk) Problem {
	return d.awaitTransfer(disk, Await(contract.ReasonDiskFilling, "waiting for disk %s to be filled", disk.Name))
}

func (d *decision) awaitTransfer(disk Disk, wait Problem) Problem {
	// No event tells of its progress, nor that it has waited too long for a volume.
	d.reached(d.now.Add(steady))
	wait.progress = disk.Progress
	return wait.within(transfer)
}

// mendDisks is for a leased VM whose disks are made at power-on, from whatever Git has by then.
func (d *decision) mendDisks() Step {
	vm := d.VM
	flashing := slices.ContainsFunc(vm.Disks, func(disk Disk) bool { return disk.Volume && !disk.Wanted })
	if flashing || vm.Instance != "" {
		return Step{}
	}
	for _, disk := range vm.Disks {
		// While a start is pending, KubeVirt makes a deleted disk again from the template.
		remadeWell := disk.Source.Pending == "" || !vm.On
		if disk.Stranded && d.replaceable(disk) && remadeWell {
			return Step{Action: DeleteDisk, Name: disk.Name}
		}
		if step, _ := d.prepareDisk(disk); step.Image != "" {
			return step
		}
	}
	return Step{}
}

// strandedDisk is why a leased VM that is switched on will not start, if that is a disk.
func (d *decision) strandedDisk() string {
	for _, disk := range d.VM.Disks {
		if d.VM.On && disk.Stranded {
			return "disk " + disk.Name + " is a clone of an image that does not import; run `j power cycle`"
		}
	}
	return ""
}
