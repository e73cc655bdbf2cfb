package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
)

// This file is the guarantees of docs/lifecycle.md. It imports nothing of the watcher's.

// content is what has been written to one PVC.
type content struct {
	// writers are leases, or byHand.
	writers []string
	// consented is how many of those writes a person has agreed to lose.
	consented int
	// unknownPast says that it came with a VM that jumpset did not make.
	unknownPast bool
	// firstBoot is the user data that cloud-init has run.
	firstBoot string
}

const byHand = "by hand"

func (w *world) check(holds bool, format string, args ...any) {
	if !holds && w.broken == "" {
		w.broken = fmt.Sprintf(format, args...)
	}
}

// contentOf is nil if the replica has no disk.
func (w *world) contentOf(replica string) *content {
	pvc := get[*claim](w.target, rootOf(replica))
	if pvc == nil {
		return nil
	}
	if w.contents[pvc.UID] == nil {
		w.contents[pvc.UID] = &content{}
	}
	return w.contents[pvc.UID]
}

// session is the exporter that a replica's client is connected to, if any. A client
// takes a moment to learn of its exporter and to dial it.
func (w *world) session(replica string) *exporter {
	for _, e := range w.exporters {
		if e.replica != replica || e.ended || e.lease == "" {
			continue
		}
		if lease := get[*jumpstarter.Lease](w.management, e.lease); lease != nil && !lease.Status.Ended &&
			time.Since(lease.Status.BeginTime.Time) >= 2*time.Second {
			return e
		}
	}
	return nil
}

func policyOf(vm *virtualMachine) (reuse, retain bool) {
	return vm.Annotations["gitops.jumpstarter.dev/recycle-strategy"] == "InPlaceReuse",
		vm.Annotations["gitops.jumpstarter.dev/reclaim-policy"] == "Retain"
}

// watched says that the watcher is up and sees both clusters.
func (w *world) watched() bool { return !w.watcher.dead && !w.targetDown }

// excuse is for the races that docs/lifecycle.md lists. It lasts until the replica's disk is new.
func (w *world) excuse(replica string) { w.excused[replica] = true }

// judgeSessions holds guarantee 1.
func (w *world) judgeSessions() {
	for vm := range each[*virtualMachine](w.target) {
		e, disk := w.session(vm.Name), w.contentOf(vm.Name)
		if w.watched() && len(w.activeOn(vm.Name)) == 0 && !w.isOn(vm) && (disk == nil || len(disk.writers) == 0) {
			delete(w.excused, vm.Name)
		}
		if e == nil || w.served[e.lease] == e {
			continue
		}
		w.excuseUnwatchedStart(e, vm)
		resumed := w.served[e.lease] != nil
		w.served[e.lease] = e
		if reuse, _ := policyOf(vm); reuse || disk == nil || resumed && w.hadVM[e.lease] {
			w.hadVM[e.lease] = true
			continue
		}
		used := slices.ContainsFunc(disk.writers, func(writer string) bool {
			return writer != e.lease && writer != byHand
		})
		assigned := get[*jumpstarter.Lease](w.management, e.lease).Status.BeginTime.Time
		underReuse := !w.lastReused[vm.Name].Before(assigned.Add(-time.Second))
		w.check(!used || underReuse || w.excused[vm.Name], "guarantee 1: %s is served on %s, which %v have used",
			e.lease, vm.Name, disk.writers)
		w.hadVM[e.lease] = true
	}
}

// excuseUnwatchedStart is for a lease that begins, unwatched, on an exporter that
// was started for another lease (race 2) or for another policy (race 3).
func (w *world) excuseUnwatchedStart(e *exporter, vm *virtualMachine) {
	assigned := get[*jumpstarter.Lease](w.management, e.lease).Status.BeginTime.Time
	other := w.admittedFor[e.pod]
	if other != "" && other != e.lease && w.lastDown.After(assigned.Add(-2*time.Second)) {
		w.excuse(e.replica)
	}
	w.excuseUnwatchedSwitch(e, vm, assigned)
}

func (w *world) excuseUnwatchedSwitch(e *exporter, vm *virtualMachine, assigned time.Time) {
	if reuse, _ := policyOf(vm); !e.exitsAfterLease && !reuse && w.lastUnwatched.After(assigned.Add(-2*time.Second)) {
		w.excuse(e.replica)
	}
}

// undisturbed holds guarantee 2.
func (w *world) undisturbed(replica, by, what string) {
	if e := w.session(replica); e != nil && !w.excused[replica] && w.served[e.lease] == e {
		w.check(false, "guarantee 2: %s %s of %s while it serves %s", by, what, replica, e.lease)
	}
}

// double notes leases of which nothing shows which one an exporter has picked up.
func (w *world) double(leases ...*jumpstarter.Lease) {
	for _, lease := range leases {
		w.doubled[lease.Name] = true
	}
}

// judgeAssignment wants the queue closed in time: a client that is given an exporter which is about to exit fails.
func (w *world) judgeAssignment(replica string, lease *jumpstarter.Lease) {
	last := w.lastAssigned[replica]
	fleeting := last != nil && w.fleeting[last.Name]
	if last != nil && last.Status.BeginTime.Equal(&lease.Status.BeginTime) {
		w.double(last, lease)
	}
	w.lastAssigned[replica] = lease
	vm := get[*virtualMachine](w.target, replica)
	for _, e := range w.exporters {
		if e.replica != replica || e.ended {
			continue
		}
		if first := e.firstAssigned; first == nil {
			e.firstAssigned = lease
		} else if time.Since(first.Status.BeginTime.Time) <= 10*time.Second {
			w.double(first, lease)
		}
		if vm != nil {
			w.excuseUnwatchedSwitch(e, vm, time.Now())
		}
		if e.exitsAfterLease && !e.pickedUp.IsZero() && !fleeting && !w.slowWatch {
			w.check(time.Since(e.pickedUp) < time.Second || w.lastDown.After(e.pickedUp.Add(-time.Second)),
				"a lease is given to the exiting exporter of %s", replica)
		}
	}
}

func (w *world) judgeKill(pod *corev1.Pod, by string) {
	if e := w.session(replicaOf(pod)); e != nil && e.pod == pod.Name {
		w.undisturbed(e.replica, by, "kills the pod")
	}
	e := w.exporterIn(pod)
	if e != nil && !e.ended && w.lastAssigned[e.replica] != nil && w.lastAssigned[e.replica].Name == e.lease {
		// Its time counts from the lease's end, however late its exporter hears of that.
		late := e.hookEnds.Sub(w.endedAt[e.lease]) > hookTimeout+3*time.Second
		w.check(late || !time.Now().Before(e.hookEnds), "%s cuts the hook of %s short", by, e.replica)
	}
}

func (w *world) judgeStart(started *exporter) {
	for _, e := range w.exporters {
		w.check(e.ended || e.replica != started.replica, "two exporters share the identity of %s", e.replica)
	}
}

// judge looks at a write of the watcher's or Argo CD's before it is made.
func (w *world) judge(by string, c change) {
	if w.trace != nil {
		w.say("%s:", by)
	}
	replica := c.either().GetLabels()["gitops.jumpstarter.dev/replica"]
	switch before := c.before.(type) {
	case *corev1.Pod:
		if active := w.activeOn(replica); len(before.Spec.SchedulingGates) > 0 && len(active) > 0 {
			w.admittedFor[before.Name] = active[0].Name
		} else if last := w.lastAssigned[replica]; last != nil && w.endedAt[last.Name].Equal(time.Now()) &&
			len(before.Spec.SchedulingGates) > 0 && resumes(c.after) {
			// It has ended between the watcher's read and this write.
			w.admittedFor[before.Name] = last.Name
		}
	case *jumpstarter.Lease:
		w.check(false, "guarantee 3: %s writes a Lease", by)
	case *jumpstarter.Exporter:
		w.check(c.after != nil || len(w.activeOn(replica)) == 0,
			"guarantee 3: %s deletes Exporter %s, and its lease with it", by, replica)
		w.check(c.after == nil || c.after.(*jumpstarter.Exporter).Spec.Enabled == nil,
			"guarantee 3: %s disables %s", by, replica)
	case *virtualMachine:
		w.check(c.after == nil || !isHeld(c.after) || get[*corev1.ConfigMap](w.management, "jumpset-watcher") != nil,
			"%s is held, and no ledger leads to it", replica)
		if c.after == nil {
			w.undisturbed(replica, by, "deletes the VM")
		} else if after := c.after.(*virtualMachine); askedTo(before, "Start") != askedTo(after, "Start") ||
			*after.Spec.RunStrategy != *before.Spec.RunStrategy && *after.Spec.RunStrategy != "Manual" {
			w.judgePower(replica, by)
		}
	case *instance:
		w.check(before.IsFinal(), "%s deletes the running instance of %s", by, before.Name)
	case *corev1.ConfigMap, *appsv1.Deployment:
		if c.after == nil {
			w.undisturbed(replica, by, "prunes an object")
		}
	case *corev1.Service:
		if e := w.session(replica); c.after == nil && e != nil && strings.HasSuffix(before.Name, e.port) {
			w.undisturbed(replica, by, "prunes a Service")
		}
	case *cdiv1.DataVolume, *claim:
		if replica, isDisk := strings.CutSuffix(c.name(), "-root"); isDisk && c.after == nil {
			w.judgeWipe(replica, by)
		}
	}
}

func (w *world) judgePower(replica, by string) {
	w.undisturbed(replica, by, "halts or starts the VM")
	w.check(by != "the watcher" || !w.quarantined(replica), "the watcher halts or starts quarantined %s", replica)
}

// judgeStop wants a clean shutdown for a disk that is meant to last.
func (w *world) judgeStop(vm *virtualMachine, wasOn, cut bool) {
	if wasOn {
		w.judgePower(vm.Name, "the watcher")
	}
	disk := w.contentOf(vm.Name)
	if cut && disk != nil && len(disk.writers) > 0 && !w.asked[vm.Name] {
		w.check(w.lastDisposable[vm.Name].Equal(time.Now()) && !disk.unknownPast,
			"the watcher cuts the power of %s, whose disk is kept", vm.Name)
	}
}

// judgeBoot is for a history in which no earlier boot can have gone unseen.
func (w *world) judgeBoot(vm *virtualMachine) {
	disk := w.contentOf(vm.Name)
	if disk != nil && !w.everKept[vm.Name] && w.lastUnwatched.IsZero() && !w.startedByHand[vm.Name] {
		w.check(disk.firstBoot == "" || disk.firstBoot == userDataOf(vm),
			"%s is booted from a disk that has run other user data", vm.Name)
	}
}

func (w *world) configOf(replica string) string {
	if configMap := get[*corev1.ConfigMap](w.management, replica); configMap != nil {
		return configMap.Data["replica.json"]
	}
	return ""
}

// quarantined allows for a merge that the watcher has yet to see, and for one that drops the replica.
func (w *world) quarantined(replica string) bool {
	return w.quarantinedSince[replica] != time.Time{} &&
		time.Since(w.quarantinedSince[replica]) > 0 && !w.everLeft[replica]
}

// judgeWipe holds guarantee 4, and 2 for disks.
func (w *world) judgeWipe(replica, by string) {
	w.undisturbed(replica, by, "deletes the disk")
	w.check(!w.git.adopted, "%s deletes the existing disk of %s", by, replica)
	w.check(get[*kubevirtv1.VirtualMachineInstance](w.target, replica) == nil || w.startedByHand[replica],
		"%s deletes the disk of running %s", by, replica)
	disk, vm := w.contentOf(replica), get[*virtualMachine](w.target, replica)
	if disk == nil || vm == nil || len(disk.writers) == disk.consented {
		return
	}
	for _, lease := range w.activeOn(replica) {
		// Race 3.
		switched := !w.lastReused[replica].Before(lease.Status.BeginTime.Time) &&
			!w.lastUnwatched.Before(lease.Status.BeginTime.Time)
		lost := slices.Contains(disk.writers, lease.Name) && !w.excused[replica] && !w.doubled[lease.Name] && !switched
		w.check(!lost, "guarantee 2: %s deletes the disk of %s before %s can resume", by, replica, lease.Name)
	}
	if w.lastDisposable[replica].Equal(time.Now()) && !disk.unknownPast {
		return
	}
	// What is done by hand after a request is its author's own affair.
	unconsented := slices.ContainsFunc(disk.writers[disk.consented:], func(writer string) bool {
		return writer != byHand || !w.asked[replica]
	})
	w.check(!unconsented, "guarantee 4: %s deletes the lasting disk of %s, which %v have used",
		by, replica, disk.writers)
}

// observe notes the facts that the judges look back on.
func (w *world) observe() {
	at := time.Now()
	if !w.watched() {
		w.lastUnwatched = at
	}
	if w.watcher.dead {
		w.lastDown = at
	}
	for vm := range each[*virtualMachine](w.target) {
		reuse, retain := policyOf(vm)
		switch {
		case reuse:
			w.lastReused[vm.Name] = at
			if disk := w.contentOf(vm.Name); disk != nil {
				disk.unknownPast = false
			}
		case !retain:
			w.lastDisposable[vm.Name] = at
		}
		w.everKept[vm.Name] = w.everKept[vm.Name] || reuse || retain
		if !strings.Contains(w.configOf(vm.Name), "quarantined") {
			delete(w.quarantinedSince, vm.Name)
		} else if w.quarantinedSince[vm.Name].IsZero() {
			w.quarantinedSince[vm.Name] = at
		}
		if active := w.activeOn(vm.Name); len(active) > 1 {
			w.double(active...)
		}
	}
	w.judgeSessions()
}

// judgeAtRest is for when every fault has passed and every user has left.
func (w *world) judgeAtRest() {
	usable, awake := 0, 0
	for _, replica := range replicas {
		vm, inGit := get[*virtualMachine](w.target, replica), w.inGit(replica)
		hasPod := slices.ContainsFunc(w.exporters, func(e *exporter) bool { return e.replica == replica && !e.ended })
		switch {
		case !inGit:
			w.check(get[*jumpstarter.Exporter](w.management, replica) == nil,
				"%s has left Git and is never pruned", replica)
			w.check(vm == nil || (!w.isOn(vm) || w.startedByHand[replica]) && !isHeld(vm),
				"the VM of %s has left Git and is never let go", replica)
		case w.git.quarantine == replica[len(replica)-1:]:
			w.check(!hasPod, "quarantined %s is online", replica)
		case w.git.suspend:
			w.check(!hasPod && !w.isOn(vm) && !isHeld(vm), "%s is suspended, and online, running or held", replica)
		case hasPod:
			w.judgeIdle(vm)
			usable, awake = usable+1, awake+1
			w.check(isHeld(vm) && isHeld(get[*jumpstarter.Exporter](w.management, replica)),
				"%s is awake and not held", replica)
			w.judgeImage(vm)
		default:
			usable++
			w.check(!w.isOn(vm) && !isHeld(vm) && !isHeld(get[*corev1.ConfigMap](w.management, replica)),
				"%s is on standby, and running or held", replica)
		}
	}
	wanted := min(max(w.git.least, w.git.leastFree), usable)
	w.check(awake == wanted, "%d are awake at rest, not %d", awake, wanted)
	for service := range each[*corev1.Service](w.target) {
		w.check(strings.HasSuffix(service.Name, w.git.port) && w.git.replicas > 0,
			"Service %s has left Git and is never pruned", service.Name)
	}
	for volume := range each[*cdiv1.DataVolume](w.target) {
		inGit := slices.ContainsFunc(w.git.objects(render.Target), sameObject(volume))
		w.check(inGit || !isHeld(volume) || w.isCloned(volume),
			"image %s has left Git and is never let go", volume.Name)
	}
}

func (w *world) isCloned(image *cdiv1.DataVolume) bool {
	return slices.ContainsFunc(replicas, func(replica string) bool {
		disk := get[*cdiv1.DataVolume](w.target, rootOf(replica))
		return disk != nil && disk.Status.Phase != cdiv1.Succeeded && disk.Spec.Source.PVC != nil &&
			disk.Spec.Source.PVC.Name == image.Name
	})
}

// judgeIdle wants every rollout to have finished.
func (w *world) judgeIdle(vm *virtualMachine) {
	for _, e := range w.exporters {
		w.check(e.ended || e.driver == w.git.driver, "idle %s stays on an old config", e.replica)
	}
	reuse, retain := policyOf(vm)
	running := get[*instance](w.target, vm.Name)
	if !isWarm(vm) {
		w.check(reuse || !w.isOn(vm), "%s is on offer, and runs without powerOn", vm.Name)
		return
	}
	w.check(running != nil && len(running.Status.Conditions) > 0, "warm %s is on offer, and not ready", vm.Name)
	if w.broken == "" && !reuse {
		w.check(running.Spec.Hostname == userDataOf(vm), "idle %s stays on an old spec", vm.Name)
		w.check(retain || w.everKept[vm.Name] || w.contentOf(vm.Name).firstBoot == userDataOf(vm),
			"%s has run old user data", vm.Name)
	}
}

func (w *world) judgeImage(vm *virtualMachine) {
	reuse, retain := policyOf(vm)
	if disk := get[*cdiv1.DataVolume](w.target, rootOf(vm.Name)); disk != nil && !reuse && !retain {
		w.check(disk.Spec.Source.PVC != nil &&
			disk.Spec.Source.PVC.Name == vm.Spec.DataVolumeTemplates[0].Spec.Source.PVC.Name,
			"idle %s stays on an old image", vm.Name)
	}
}

func isHeld(object client.Object) bool { return object.GetAnnotations()[heldMark] != "" }

func resumes(pod client.Object) bool {
	return pod != nil && pod.GetAnnotations()["gitops.jumpstarter.dev/mode"] == "resume"
}
