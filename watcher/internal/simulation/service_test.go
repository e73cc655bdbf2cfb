package simulation_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/fake"
)

// This file is the oracle's other half: that leases are served, that the status says so
// when one is not, and that the pool comes to the rest which Git describes.

// unserved are the leases whose clients are waiting, for an exporter or for their VM to start.
// One that no replica matches is for somebody else's exporter.
func (w *world) unserved() (leases []*jumpstarter.Lease) {
	exporters := slices.Collect(each[*jumpstarter.Exporter](w.management))
	for lease := range each[*jumpstarter.Lease](w.management) {
		ours := lease.Active() ||
			slices.ContainsFunc(exporters, func(e *jumpstarter.Exporter) bool { return fake.Matches(lease, e) })
		if ours && !lease.Status.Ended {
			leases = append(leases, lease)
		}
	}
	return leases
}

// showsFault is what `jumpset status` exits 1 for: a replica that Argo CD calls Degraded and
// the alerts fire on, or a namespace with no pool.
func (w *world) showsFault() bool {
	exporters := slices.Collect(each[*jumpstarter.Exporter](w.management))
	return len(exporters) == 0 || slices.ContainsFunc(exporters, func(e *jumpstarter.Exporter) bool {
		return e.Annotations["gitops.jumpstarter.dev/state"] == "Failed" ||
			e.Annotations["gitops.jumpstarter.dev/alarm"] != ""
	})
}

func (w *world) allIsSaidAndDone() bool {
	unserved := w.unserved()
	return len(unserved) == 0 || !slices.ContainsFunc(unserved, w.servable) && w.showsFault()
}

func (w *world) judgeUnserved() {
	for _, lease := range w.unserved() {
		w.check(!w.servable(lease), "%s is never served", lease.Name)
		w.check(w.showsFault(), "%s cannot be served, and the status says that all is well", lease.Name)
	}
}

// servable says that a lease could be given a working VM without a person's help.
func (w *world) servable(lease *jumpstarter.Lease) bool {
	if w.targetDown || w.JumpstarterDown || w.git.unreadable {
		return false
	}
	for e := range each[*jumpstarter.Exporter](w.management) {
		assigned := lease.Status.ExporterRef.Name
		if (assigned == e.Name || assigned == "" && fake.Matches(lease, e)) && w.works(e.Name) {
			return true
		}
	}
	return false
}

func (w *world) works(replica string) bool {
	vm, index := get[*virtualMachine](w.target, replica), slices.Index(w.replicas, replica)
	if !w.git.lists(index) || w.git.suspend || w.git.quarantines(index) || vm == nil || replica == w.stuck {
		return false
	}
	// Git's mistakes, and disks that are kept.
	return w.git.imageOf(index) != "typo" && w.git.guestWorks() && w.git.bakeWorks() &&
		!w.mayKeepUsedDisk(vm)
}

func (w *world) mayKeepUsedDisk(vm *virtualMachine) bool {
	reuse, retain := policyOf(vm)
	return !w.mended && !reuse && (retain || w.lockless[vm.Name])
}

// judgeAtRest is for when every fault has passed and every user has left.
func (w *world) judgeAtRest() {
	usable, awake := 0, 0
	for index, replica := range w.replicas {
		vm, exporter := get[*virtualMachine](w.target, replica), get[*jumpstarter.Exporter](w.management, replica)
		hasPod := w.Running(replica) != nil
		w.check(hasPod || exporter == nil || len(exporter.Status.Devices) == 0,
			"%s is on offer with no exporter", replica)
		switch {
		case !w.git.lists(index):
			w.check(exporter == nil, "%s has left Git and is never pruned", replica)
			w.check(vm == nil || (!w.IsOn(vm) || w.byHand[replica]) && !isHeld(vm),
				"the VM of %s has left Git and is never let go", replica)
		case w.git.quarantines(index):
			w.check(!hasPod, "quarantined %s is online", replica)
		case w.git.suspend:
			w.check(!hasPod && !w.IsOn(vm) && !isHeld(vm), "%s is suspended, and online, running or held", replica)
		case hasPod:
			usable, awake = usable+1, awake+1
			w.check(isHeld(vm) && isHeld(exporter), "%s is awake and not held", replica)
			w.judgeIdle(vm)
		default:
			usable++
			w.check(!w.IsOn(vm) && !isHeld(vm) && !isHeld(get[*corev1.ConfigMap](w.management, replica)),
				"%s is on standby, and running or held", replica)
		}
	}
	wanted := min(max(w.git.least, w.git.leastFree), usable)
	w.check(awake == wanted, "%d are awake at rest, not %d", awake, wanted)
	w.check(!w.showsFault() || w.git.replicas == 0, "the status shows a fault that has passed")
	w.judgePruning()
	w.judgeBakesAtRest()
}

func (w *world) judgePruning() {
	for service := range each[*corev1.Service](w.target) {
		w.check(strings.HasSuffix(service.Name, w.git.port) && w.git.replicas > 0,
			"Service %s has left Git and is never pruned", service.Name)
	}
	for volume := range each[*cdiv1.DataVolume](w.target) {
		inGit := slices.ContainsFunc(w.git.objects(render.Target), sameObject(volume)) ||
			volume.Annotations["gitops.jumpstarter.dev/bakes"] != "" // judgeBakesAtRest has those
		w.check(inGit || !isHeld(volume) || w.isCloned(volume),
			"image %s has left Git and is never let go", volume.Name)
	}
}

func (w *world) isCloned(image *cdiv1.DataVolume) bool {
	return slices.ContainsFunc(w.replicas, func(replica string) bool {
		disk := get[*cdiv1.DataVolume](w.target, rootOf(replica))
		return disk != nil && disk.Status.Phase != cdiv1.Succeeded && disk.Spec.Source.PVC != nil &&
			disk.Spec.Source.PVC.Name == image.Name
	})
}

// judgeIdle wants every rollout to have finished.
func (w *world) judgeIdle(vm *virtualMachine) {
	w.check(strings.Contains(w.Running(vm.Name).Config, fmt.Sprint("revision: ", w.git.driver)),
		"idle %s stays on an old config", vm.Name)
	reuse, retain := policyOf(vm)
	if disk := get[*cdiv1.DataVolume](w.target, rootOf(vm.Name)); disk != nil && !reuse && !retain {
		source := disk.Spec.Source.PVC
		w.check(source != nil && source.Name == vm.Spec.DataVolumeTemplates[0].Spec.Source.PVC.Name,
			"idle %s stays on an old image", vm.Name)
	}
	if !w.git.powerOn {
		w.check(reuse || !w.IsOn(vm), "%s is on offer, and runs without powerOn", vm.Name)
		return
	}
	running := get[*instance](w.target, vm.Name)
	w.check(running != nil && len(running.Status.Conditions) > 0, "warm %s is on offer, and not ready", vm.Name)
	w.check(running == nil || reuse || running.Spec.Hostname == vm.Spec.Template.Spec.Hostname,
		"idle %s stays on an old spec", vm.Name)
}
