package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/fake"
)

// This file is the guarantees of docs/reference/lifecycle.md. It asks nothing of the watcher's code or of a
// lock, and makes no allowance for a watcher that is down, cut off or behind.

// truth is what the oracle has seen.
type truth struct {
	contents map[types.UID]*content
	// had has the leases that have had a session.
	had map[string]bool
	// everOpen says that some commit has asked for Services.
	everOpen bool
	// keyOfPod is the public key that each replica's exporter has started with, and keyHolders who has had each.
	keyOfPod, keyHolders map[string]string
	bakes
	// byHand has the replicas whose power a person has switched.
	byHand map[string]bool
	// The rest is what has been true at some moment of the watcher's present task, since no API
	// can make one step of its read of one object and its write to another.
	// disposable has the VMs whose policy lets their disks go, and specs their host names.
	disposable map[string]bool
	specs      map[string][]string
	// handsOff has the replicas that had been in quarantine, or in a pool that cannot be read, for a
	// second when it began.
	handsOff map[string]bool
	// changed is when each ConfigMap last was.
	changed map[string]time.Time
}

func newTruth() truth {
	return truth{
		contents: map[types.UID]*content{}, had: map[string]bool{}, byHand: map[string]bool{},
		disposable: map[string]bool{}, specs: map[string][]string{},
		handsOff: map[string]bool{}, changed: map[string]time.Time{},
		keyOfPod: map[string]string{}, keyHolders: map[string]string{},
		bakes: bakes{map[types.UID]string{}, map[types.UID]bool{}, map[types.UID]bool{}},
	}
}

// content is what has been written to one PVC.
type content struct {
	writers []string
	// consented is how many of those writes a person has agreed to lose.
	consented int
	// unknownPast says that it came with a VM that jumpset did not make, and was never shared.
	unknownPast bool
	// users are the leases that have been let in.
	users []string
	// firstBoot is the spec that cloud-init has run, and lasting says that the disk was meant to last since.
	firstBoot string
	lasting   bool
	// key is the lease's that it has installed.
	key string
}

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

// session is the exporter through which a client or a hook can reach a replica's VM, if any.
func (w *world) session(replica string) *fake.Exporter {
	if e := w.Running(replica); e != nil && e.Lease != "" && !e.Frozen {
		return e
	}
	return nil
}

func policyOf(vm *virtualMachine) (reuse, retain bool) {
	return vm.Annotations["gitops.jumpstarter.dev/recycle-strategy"] == "InPlaceReuse",
		vm.Annotations["gitops.jumpstarter.dev/reclaim-policy"] != "Delete"
}

// notePolicy is for each version of a VM.
func (w *world) notePolicy(vm *virtualMachine) {
	w.specs[vm.Name] = append(w.specs[vm.Name], vm.Spec.Template.Spec.Hostname)
	reuse, retain := policyOf(vm)
	if !reuse && !retain {
		w.disposable[vm.Name] = true
	} else if disk := w.contentOf(vm.Name); disk != nil {
		disk.lasting = true
	}
}

// beginTask is called before each of the watcher's.
func (w *world) beginTask(replica string) {
	w.disposable[replica], w.specs[replica] = false, w.specs[replica][:0]
	w.handsOff[replica] = w.isHandsOff(replica)
	if vm := get[*virtualMachine](w.target, replica); vm != nil {
		w.notePolicy(vm)
	}
}

func (w *world) isHandsOff(replica string) bool {
	own := get[*corev1.ConfigMap](w.management, replica)
	pool := get[*corev1.ConfigMap](w.management, "jumpset-pool.pool")
	if own == nil || pool == nil || !w.changed[own.Name].Before(time.Now()) ||
		!w.changed[pool.Name].Before(time.Now()) {
		return false
	}
	if !strings.Contains(own.Data["replica.json"], "quarantined") {
		return !strings.Contains(pool.Data["pool.json"], `"format": 1`)
	}
	listed, err := contract.DecodePool(pool.Data["pool.json"])
	return err != nil || listed.Lists(slices.Index(w.replicas, replica))
}

// Tell judges what the programs around the watcher do.
func (w *world) Tell(e fake.Event) {
	w.say("%s: %s %s", e.Replica, e.Kind, e.Lease)
	switch e.Kind {
	case fake.ExporterStarts:
		w.check(w.Running(e.Replica) == nil, "two exporters share the identity of %s", e.Replica)
		if config := get[*corev1.Secret](w.management, contract.ConfigSecretName(e.Replica)); config != nil {
			w.keyOfPod[e.Replica] = string(config.Data[contract.PublicKey])
		}
	case fake.ExporterIsKilled:
		w.undisturbed(e.Replica, "the watcher", "kills the pod")
	case fake.LeaseIsAssigned:
		w.judgeAssignment(e.Replica)
	case fake.SessionOpens:
		w.judgeSession(e.Replica, e.Lease)
	case fake.GuestStarts:
		if disk := w.contentOf(e.Replica); disk != nil && disk.firstBoot == "" {
			disk.firstBoot, disk.key = get[*instance](w.target, e.Replica).Spec.Hostname, w.keyOn(e.Replica)
			w.notePolicy(get[*virtualMachine](w.target, e.Replica))
		}
	case fake.ClaimIsAdopted:
		w.check(w.session(e.Replica) == nil, "a lease gets a disk of %s that was never filled", e.Replica)
	}
}

// judgeSession holds guarantee 1.
func (w *world) judgeSession(replica, lease string) {
	w.had[lease] = true
	vm, disk := get[*virtualMachine](w.target, replica), w.contentOf(replica)
	w.check(vm != nil && isHeld(vm) && isHeld(get[*jumpstarter.Exporter](w.management, replica)),
		"guarantee 2: %s begins on %s, which is not held", lease, replica)
	if vm == nil || disk == nil || slices.Contains(disk.users, lease) {
		return
	}
	if reuse, _ := policyOf(vm); reuse {
		disk.unknownPast = false
	} else {
		w.check(!slices.ContainsFunc(disk.writers, func(writer string) bool { return writer != lease }),
			"guarantee 1: %s is served on %s, which %v have used", lease, replica, disk.writers)
		if w.git.keys {
			w.judgeKey(replica, lease, disk)
		}
	}
	disk.users = append(disk.users, lease)
}

// undisturbed holds guarantee 2.
func (w *world) undisturbed(replica, by, what string) {
	if e := w.session(replica); e != nil {
		w.check(false, "guarantee 2: %s %s of %s while it serves %s", by, what, replica, e.Lease)
	}
}

// judgeAssignment wants the queue closed in time: a client that is given an exporter which is about to exit fails.
func (w *world) judgeAssignment(replica string) {
	if e := w.Running(replica); e != nil && e.Once() && !e.Opened.IsZero() {
		w.check(time.Since(e.Opened) < time.Second, "a lease is given to the exiting exporter of %s", replica)
	}
}

// judge looks at a write of the watcher's or Argo CD's before it is made.
func (w *world) judge(by string, c change) {
	w.say("%s:", by)
	replica := c.either().GetLabels()["gitops.jumpstarter.dev/replica"]
	if volume, ok := c.after.(*cdiv1.DataVolume); ok && c.before == nil {
		w.judgeClone(volume)
	}
	switch before := c.before.(type) {
	case *jumpstarter.Lease:
		w.check(false, "guarantee 3: %s writes a Lease", by)
	case *jumpstarter.Exporter:
		w.check(c.after != nil || len(w.Active()[replica]) == 0,
			"guarantee 3: %s deletes Exporter %s, and its lease with it", by, replica)
		w.check(c.after == nil || c.after.(*jumpstarter.Exporter).Spec.Enabled == nil,
			"guarantee 3: %s disables %s", by, replica)
	case *virtualMachine:
		w.judgeVM(by, before, c.after)
	case *instance:
		w.check(before.IsFinal(), "%s deletes the running instance of %s", by, before.Name)
	case *corev1.ConfigMap, *appsv1.Deployment:
		if c.after == nil {
			w.undisturbed(replica, by, "prunes an object")
		}
	case *corev1.Service:
		port := strings.TrimPrefix(before.Name, replica+"-")
		if e := w.session(replica); c.after == nil && e != nil && strings.Contains(e.Config, port+":") &&
			!isTunnelled(e) {
			w.undisturbed(replica, by, "prunes a Service")
		}
	case *networkingv1.NetworkPolicy:
		w.judgeOpening(by, c.after == nil)
	case *cdiv1.DataVolume, *claim:
		if replica, isDisk := strings.CutSuffix(c.name(), "-root"); isDisk && c.after == nil {
			w.judgeWipe(replica, by)
		}
	}
}

func isTunnelled(e *fake.Exporter) bool { return strings.Contains(e.Config, "tunnelled") }

// judgeOpening wants a guest closed throughout a lease that has begun so, unless Git has opened it.
func (w *world) judgeOpening(by string, pruned bool) {
	for _, replica := range w.replicas {
		if e := w.session(replica); pruned && e != nil && isTunnelled(e) && !w.everOpen {
			w.undisturbed(replica, by, "prunes the NetworkPolicy")
		}
	}
}

func (w *world) judgeVM(by string, before *virtualMachine, written client.Object) {
	if written == nil {
		w.undisturbed(before.Name, by, "deletes the VM")
		w.judgeLoss(before.Name, by)
		return
	}
	after := written.(*virtualMachine)
	w.notePolicy(after)
	w.check(!isHeld(after) || get[*corev1.ConfigMap](w.management, "jumpset-watcher") != nil,
		"%s is held, and no ledger leads to it", after.Name)
	switched := *after.Spec.RunStrategy != *before.Spec.RunStrategy && *after.Spec.RunStrategy != "Manual"
	if switched || fake.AskedTo(before, "Start") != fake.AskedTo(after, "Start") {
		w.judgePower(after.Name, by)
	}
}

func (w *world) judgePower(replica, by string) {
	w.undisturbed(replica, by, "halts or starts the VM")
	w.check(by != "the watcher" || !w.handsOff[replica], "the watcher halts or starts %s, which is to be left alone", replica)
}

// judgeStop wants a clean shutdown for a disk that is meant to last.
func (w *world) judgeStop(replica string, cut bool) {
	w.judgePower(replica, "the watcher")
	if disk := w.contentOf(replica); cut && disk != nil && len(disk.writers) > disk.consented {
		w.check(w.disposable[replica] && !disk.unknownPast, "the watcher cuts the power of %s, whose disk is kept", replica)
	}
}

// judgeBoot wants cloud-init to run for each new spec, on a disk that only jumpset has started.
func (w *world) judgeBoot(replica string) {
	w.judgePower(replica, "the watcher")
	disk := w.contentOf(replica)
	if disk != nil && disk.firstBoot != "" && !disk.lasting && !w.byHand[replica] {
		w.check(slices.Contains(w.specs[replica], disk.firstBoot), "%s is booted from a disk that has run other user data", replica)
	}
}

// judgeWipe holds guarantee 4, and 2 for disks.
func (w *world) judgeWipe(replica, by string) {
	w.check(!w.git.adopted, "%s deletes the existing disk of %s", by, replica)
	volume := get[*cdiv1.DataVolume](w.target, rootOf(replica))
	if volume == nil || volume.Status.Phase != cdiv1.Succeeded {
		return // nobody can have used it, or its DataVolume has been judged
	}
	w.undisturbed(replica, by, "deletes the disk")
	w.check(!w.handsOff[replica], "%s deletes the disk of %s, which is to be left alone", by, replica)
	w.check(get[*instance](w.target, replica) == nil || w.byHand[replica],
		"%s deletes the disk of running %s", by, replica)
	w.judgeLoss(replica, by)
	if disk := w.contentOf(replica); disk != nil && len(disk.writers) > disk.consented {
		w.check(w.disposable[replica] && !disk.unknownPast,
			"guarantee 4: %s deletes the lasting disk of %s, which %v have used", by, replica, disk.writers)
	}
}

func (w *world) judgeLoss(replica, by string) {
	disk := w.contentOf(replica)
	for _, lease := range w.Active()[replica] {
		w.check(disk == nil || !slices.Contains(disk.writers[disk.consented:], lease.Name),
			"guarantee 2: %s deletes the disk of %s before %s can resume", by, replica, lease.Name)
	}
}

func isHeld(object client.Object) bool { return object.GetAnnotations()[heldMark] != "" }
