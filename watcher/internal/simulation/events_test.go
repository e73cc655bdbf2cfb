package simulation_test

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
)

// event is something that can happen to a replica, as likely as its weight.
type event struct {
	weight int
	happen func(w *world, replica string)
}

// instantEvents can come between two requests of the watcher's.
var instantEvents = []event{
	{10, (*world).requestLease},
	{30, (*world).useLease},
	{10, (*world).endLease},
	{2, (*world).deleteLease},
	{4, (*world).merge},
	{1, func(w *world, _ string) { w.applications[w.random.IntN(2)].beginSync(true) }},
	{3, (*world).disturbPod},
	{1, (*world).startByHand},
	{2, (*world).stopGuest},
}

// events are all of them.
var events = append([]event{
	{2, (*world).askToReset},
	{1, (*world).replaceVM},
	{2, func(w *world, _ string) { w.stopWatcher() }},
	{1, func(w *world, _ string) { w.setTargetDown(true) }},
	{1, func(w *world, _ string) { w.jumpstarterDown = true; w.runExporters() }},
}, instantEvents...)

func (w *world) happen(among []event) {
	total := 0
	for _, e := range among {
		total += e.weight
	}
	roll, replica := w.random.IntN(total), replicas[w.random.IntN(len(replicas))]
	for _, e := range among {
		if roll -= e.weight; roll < 0 {
			e.happen(w, replica)
			break
		}
	}
	w.observe()
}

func (w *world) requestLease(replica string) {
	open := 0
	for lease := range each[*jumpstarter.Lease](w.management) {
		if !lease.Status.Ended {
			open++
		}
	}
	// They come in bursts, but a pool that is always full would never sleep.
	for range min(1+w.random.IntN(2), 4-open) {
		lease := &jumpstarter.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("lease-%d%d", w.random.IntN(10), w.writes)},
		}
		if lease.Spec.Selector.MatchLabels = map[string]string{"pool": "pool"}; w.chance(4) {
			lease.Spec.ExporterRef.Name = replica
		}
		w.management.create(lease)
	}
}

func (w *world) useLease(replica string) {
	w.observe()
	e, vm := w.session(replica), get[*virtualMachine](w.target, replica)
	if e == nil || vm == nil {
		return
	}
	disk, running := get[*cdiv1.DataVolume](w.target, rootOf(replica)), get[*instance](w.target, replica) != nil
	switch {
	case running && !w.chance(3), !w.isOn(vm) && !running && disk != nil && w.chance(4):
		if !running {
			w.flash(disk)
		}
		if content := w.contentOf(replica); content != nil {
			w.say("%s writes to %s", e.lease, replica)
			content.writers = append(content.writers, e.lease)
		}
	default:
		w.power(vm, !w.isOn(vm))
		w.startedByHand[replica] = false
	}
}

// flash makes a disk like the last, but for its revision.
func (w *world) flash(old *cdiv1.DataVolume) {
	if pvc := get[*claim](w.target, old.Name); pvc != nil {
		w.target.remove(pvc)
	}
	w.target.remove(old)
	w.addDisk(old.Name)
	edit(w.target, old, func(d *cdiv1.DataVolume) { d.Labels, d.OwnerReferences = old.Labels, old.OwnerReferences })
}

func (w *world) addDisk(name string) {
	disk := &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: cdiv1.DataVolumeSpec{Source: &cdiv1.DataVolumeSource{}},
	}
	disk.Status.Phase = cdiv1.Succeeded
	w.target.create(disk)
	w.target.create(&claim{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: ownedBy(disk, "DataVolume")}})
}

// endLease is a client that leaves its shell, or else an expiry.
func (w *world) endLease(replica string) {
	active := w.activeOn(replica)
	if len(active) == 0 || w.jumpstarterDown || w.served[active[0].Name] == nil && !w.chance(4) {
		return
	}
	w.release(active[w.random.IntN(len(active))], !w.chance(4))
}

func (w *world) release(lease *jumpstarter.Lease, byItsClient bool) {
	if e := w.session(lease.Status.ExporterRef.Name); e != nil && e.lease == lease.Name && byItsClient && !e.hasHook {
		w.report(e, "Available")
	}
	w.end(lease)
}

// deleteLease is an administrator who clears up.
func (w *world) deleteLease(replica string) {
	for lease := range each[*jumpstarter.Lease](w.management) {
		if lease.Status.ExporterRef.Name == replica && (lease.Status.Ended || w.chance(2)) {
			w.management.remove(lease)
			w.endedAt[lease.Name] = cmp.Or(w.endedAt[lease.Name], time.Now())
			w.fleeting[lease.Name] = time.Since(lease.Status.BeginTime.Time) < 3*time.Second
			// Race 1.
			if w.slowWatch || !w.lastUnwatched.Before(lease.Status.BeginTime.Add(-time.Second)) {
				w.excuse(replica)
			}
		}
	}
}

func (w *world) merge(string) {
	git := &w.git
	switch w.random.IntN(23) {
	case 0, 1, 2:
		git.replicas = 1 + w.random.IntN(len(replicas))
	case 3:
		git.replicas = w.random.IntN(2)
	case 4:
		git.quarantine = either(git.quarantine == "", "1", "")
	case 5, 6:
		git.exporterImage = 1 - git.exporterImage
	case 7:
		git.reuse = !git.reuse
	case 8:
		git.retain = !git.retain
	case 9:
		git.port = either(git.port == "ssh", "web", "ssh")
	case 10:
		git.credentials = either(git.credentials == "old", "new", "old")
	case 11:
		git.powerOn = !git.powerOn
	case 12:
		git.suspend = !git.suspend
	case 13, 14:
		// The third never boots.
		git.userData = w.random.IntN(3)
	case 15, 16:
		git.driver = 1 - git.driver
	case 17, 18:
		git.canary = !git.canary
	case 19:
		git.skip = !git.skip
	default:
		git.image = []string{"first", "second", "typo"}[w.random.IntN(3)]
	}
	for _, replica := range replicas {
		w.everLeft[replica] = w.everLeft[replica] || !w.inGit(replica)
	}
}

// disturbPod is a drain, the loss of the process, or that of its node.
func (w *world) disturbPod(replica string) {
	for pod := range each[*corev1.Pod](w.management) {
		switch e := w.exporterIn(pod); {
		case replicaOf(pod) != replica:
		case e == nil || e.ended || w.chance(2):
			w.deletePod(pod, nil, "")
		default:
			w.crash(e)
			e.nodeLost = w.chance(4)
		}
	}
}

func (w *world) startByHand(replica string) {
	if vm := get[*virtualMachine](w.target, replica); vm != nil && !w.isOn(vm) && len(w.activeOn(replica)) == 0 {
		w.power(vm, true)
		w.startedByHand[replica] = true
	}
}

// stopGuest is a guest that powers itself off, or a halt by hand.
func (w *world) stopGuest(replica string) {
	switch running := get[*instance](w.target, replica); {
	case running == nil:
	case w.chance(2):
		edit(w.target, running, func(i *instance) { i.Status.Phase, i.Status.Conditions = kubevirtv1.Succeeded, nil })
	case len(w.activeOn(replica)) > 0:
	default:
		if vm := get[*virtualMachine](w.target, replica); vm != nil {
			w.power(vm, false)
		}
	}
}

// replaceVM puts a hand-written VM, with a disk, where Git is about to put one of the pool's.
func (w *world) replaceVM(replica string) {
	occupied := get[*virtualMachine](w.target, replica) != nil || get[*claim](w.target, rootOf(replica)) != nil ||
		get[*cdiv1.DataVolume](w.target, rootOf(replica)) != nil
	if occupied || get[*jumpstarter.Exporter](w.management, replica) != nil || !w.inGit(replica) {
		return
	}
	for _, object := range w.git.objects(render.Target) {
		if vm, ok := object.(*virtualMachine); ok && vm.Name == replica {
			vm = &virtualMachine{ObjectMeta: metav1.ObjectMeta{Name: replica}, Spec: *vm.Spec.DeepCopy()}
			w.target.create(vm)
			w.addDisk(rootOf(replica))
			// It is old enough for KubeVirt to have adopted the disk.
			edit(w.target, get[*cdiv1.DataVolume](w.target, rootOf(replica)), func(d *cdiv1.DataVolume) {
				d.OwnerReferences = ownedBy(vm, "VirtualMachine")
			})
			*w.contentOf(replica) = content{writers: []string{byHand}, unknownPast: true}
			delete(w.asked, replica)
		}
	}
}

func (w *world) askToReset(replica string) {
	if w.askForReset(replica) {
		w.asked[replica] = true
		if disk := w.contentOf(replica); disk != nil {
			disk.consented = len(disk.writers)
		}
	}
}
