package simulation_test

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/fake"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

// event is something that can happen to a replica, as likely as its weight.
type event struct {
	weight int
	happen func(w *world, replica string)
}

// instantEvents can come between two requests of the watcher's.
var instantEvents = []event{
	{20, (*world).requestLease},
	{60, (*world).useLease},
	{20, (*world).endLease},
	{4, (*world).deleteLease},
	{8, (*world).merge},
	{2, func(w *world, _ string) { oneOf(w, w.applications[:]...).beginSync(true) }},
	{6, (*world).disturbPod},
	{2, (*world).startByHand},
	{4, (*world).stopGuest},
	{2, (*world).evictBuilder},
	{1, (*world).deleteLock},
	{1, (*world).forgeStatus},
}

// events are all of them.
var events = append([]event{
	{4, (*world).askToReset},
	{2, (*world).replaceVM},
	{4, func(w *world, _ string) { w.stopWatcher() }},
	{2, func(w *world, _ string) { w.setTargetDown(true) }},
	{2, func(w *world, _ string) { w.JumpstarterDown = true; w.RunExporters() }},
	{1, func(w *world, replica string) { w.stuck = cmp.Or(w.stuck, replica) }},
}, instantEvents...)

func (w *world) happen(among []event) {
	total := 0
	for _, e := range among {
		total += e.weight
	}
	// Low indexes are woken first.
	roll, replica := w.random.IntN(total), w.replicas[min(w.random.IntN(len(w.replicas)), w.random.IntN(5))]
	for _, e := range among {
		if roll -= e.weight; roll < 0 {
			e.happen(w, replica)
			return
		}
	}
}

func (w *world) requestLease(replica string) {
	open := 0
	for lease := range each[*jumpstarter.Lease](w.management) {
		if !lease.Status.Ended {
			open++
		}
	}
	// They come in bursts, but a pool that is always full would never sleep.
	for range min(1+w.random.IntN(2), 2+len(w.replicas)-open) {
		lease := &jumpstarter.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("lease-%d%d", w.random.IntN(10), w.writes)},
		}
		lease.Spec.Selector.MatchLabels = map[string]string{"pool": "pool"}
		switch w.random.IntN(12) {
		case 0, 1, 2:
			lease.Spec.ExporterRef.Name = replica
		case 3:
			lease.Spec.Selector.MatchLabels["image"] = "canary"
		case 4:
			lease.Spec.BeginTime = metav1.NewTime(w.now().Add(10 * time.Second))
		}
		w.management.Create(lease)
	}
}

// useLease is a client at work. It can do so for as long as its session is open, even after its lease.
func (w *world) useLease(replica string) {
	e, vm := w.session(replica), get[*virtualMachine](w.target, replica)
	if e == nil || vm == nil {
		return
	}
	disk, running := get[*cdiv1.DataVolume](w.target, rootOf(replica)), get[*instance](w.target, replica)
	switch {
	case running != nil && running.IsRunning() && !w.chance(3):
		w.write(e)
	case w.TargetCutOff:
	case !w.IsOn(vm) && running == nil && disk != nil && !w.git.adopted && w.chance(4):
		w.flash(disk)
		w.write(e)
	default:
		w.power(vm, !w.IsOn(vm))
	}
}

func (w *world) write(e *fake.Exporter) {
	if content := w.contentOf(e.Replica); content != nil {
		w.say("%s writes to %s", e.Lease, e.Replica)
		content.writers = append(content.writers, e.Lease)
	}
}

// power is the driver's switch, or a person's.
func (w *world) power(vm *virtualMachine, on bool) {
	if on {
		_ = w.Ask(vm.Name, "start", []byte("{}"))
	} else if w.Ask(vm.Name, "stop", []byte("{}")) != nil {
		_ = w.SetRequests(vm)
	}
}

// flash makes a disk like the last, but for its revision.
func (w *world) flash(old *cdiv1.DataVolume) {
	if pvc := get[*claim](w.target, old.Name); pvc != nil {
		w.target.remove(pvc)
	}
	w.target.remove(old)
	w.addDisk(old.Name, func(d *cdiv1.DataVolume) { d.Labels, d.OwnerReferences = old.Labels, old.OwnerReferences })
}

func (w *world) addDisk(name string, change func(*cdiv1.DataVolume)) {
	disk := &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: cdiv1.DataVolumeSpec{Source: &cdiv1.DataVolumeSource{}},
	}
	if disk.Status.Phase = cdiv1.Succeeded; change != nil {
		change(disk)
	}
	w.target.Create(disk)
	w.target.Create(&claim{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: fake.OwnedBy(disk)}})
}

// endLease is a client that leaves its shell, or else one that gives up, or an expiry.
func (w *world) endLease(replica string) {
	active := w.Active()[replica]
	if len(active) == 0 || w.JumpstarterDown {
		return
	}
	switch lease := oneOf(w, active...); {
	case w.chance(4):
		w.End(lease)
	case w.had[lease.Name]:
		w.Release(lease)
	}
}

// deleteLease is an administrator who clears up.
func (w *world) deleteLease(replica string) {
	for lease := range each[*jumpstarter.Lease](w.management) {
		if lease.Status.ExporterRef.Name == replica && (lease.Status.Ended || w.chance(2)) {
			w.management.remove(lease)
		}
	}
}

// deleteLock is one who clears up too much.
func (w *world) deleteLock(replica string) {
	if lock := get[*policyv1.PodDisruptionBudget](w.target, contract.LockName(replica)); lock != nil {
		w.target.remove(lock)
		w.lockless[replica] = true
	}
}

// forgeStatus is for showing that nothing rests on it.
func (w *world) forgeStatus(replica string) {
	if e := get[*jumpstarter.Exporter](w.management, replica); e != nil {
		edit(w.management, e, func(e *jumpstarter.Exporter) {
			contract.SetStatus(e, contract.Status{State: oneOf(w, contract.States...), Since: w.now().Time})
		})
	}
}

func (w *world) merge(string) {
	git := &w.git
	switch w.random.IntN(27) {
	case 0, 1, 2:
		git.replicas = 1 + w.random.IntN(len(w.replicas))
	case 3:
		git.replicas = w.random.IntN(2)
	case 4:
		git.quarantine = oneOf(w, "", "0", "1")
	case 5, 6:
		git.exporterImage = 1 - git.exporterImage
	case 7:
		git.reuse = !git.reuse
	case 8:
		git.retain = !git.retain
	case 9:
		git.port, git.tunnel = either(git.port == "ssh" && !git.keys, "web", "ssh"), git.tunnel != w.chance(2)
	case 10:
		git.credentials = either(git.credentials == "old", "new", "old")
	case 11:
		git.powerOn = !git.powerOn
	case 12:
		git.suspend = !git.suspend
	case 13, 14, 15:
		git.guest = oneOf(w, "one", "two", "one", "two", fake.NeverReady, fake.Unpullable, fake.OverQuota)
	case 16, 17:
		git.driver = 1 - git.driver
	case 18, 19:
		git.canary = oneOf(w, "", "second", "typo")
	case 20:
		git.skip = !git.skip
	case 21:
		git.unreadable, git.suspend = true, w.chance(2)
	case 22, 23:
		if !git.adopted {
			git.script = oneOf(w, "", "first", "second", scriptFails, scriptHangs, scriptQuits)
		}
	default:
		git.image = oneOf(w, "first", "second", "typo")
	}
}

// disturbPod is a drain, a hang, the loss of the process, or that of its node.
func (w *world) disturbPod(replica string) {
	for pod := range each[*corev1.Pod](w.management) {
		switch e := w.ExporterIn(pod.Name); {
		case replicaOf(pod) != replica:
		case e == nil || e.Ended || w.chance(2):
			w.deletePod(pod, nil)
		case w.chance(4):
			w.say("the node of %s is lost", pod.Name)
			w.LoseNode(e)
		case w.chance(4): //nolint:gocritic // each is a new throw
			w.say("the exporter in %s hangs", pod.Name)
			e.Frozen = true
		default:
			w.say("the exporter in %s crashes", pod.Name)
			w.Crash(e)
		}
	}
}

func (w *world) startByHand(replica string) {
	if vm := get[*virtualMachine](w.target, replica); vm != nil && !w.IsOn(vm) && len(w.Active()[replica]) == 0 {
		w.switchByHand(vm, true)
	}
}

// stopGuest is a guest that powers itself off, or a halt by hand.
func (w *world) stopGuest(replica string) {
	vm := get[*virtualMachine](w.target, replica)
	switch running := get[*instance](w.target, replica); {
	case running == nil, vm == nil:
	case w.chance(2):
		w.PowerOff(running)
	case len(w.Active()[replica]) == 0:
		w.switchByHand(vm, false)
	}
}

func (w *world) switchByHand(vm *virtualMachine, on bool) {
	w.say("a person switches %s", vm.Name)
	w.power(vm, on)
	w.byHand[vm.Name] = true
	if get[*policyv1.PodDisruptionBudget](w.target, contract.LockName(vm.Name)) == nil {
		w.lockless[vm.Name] = true
	}
}

// replaceVM puts a hand-written VM, with a disk, where Git is about to put one of the pool's.
func (w *world) replaceVM(replica string) {
	occupied := get[*virtualMachine](w.target, replica) != nil || get[*claim](w.target, rootOf(replica)) != nil ||
		get[*cdiv1.DataVolume](w.target, rootOf(replica)) != nil
	if occupied || get[*jumpstarter.Exporter](w.management, replica) != nil {
		return
	}
	for _, object := range w.git.objects(render.Target) {
		if vm, ok := object.(*virtualMachine); ok && vm.Name == replica {
			vm = &virtualMachine{ObjectMeta: metav1.ObjectMeta{Name: replica}, Spec: *vm.Spec.DeepCopy()}
			w.target.Create(vm)
			// It is old enough for KubeVirt to have adopted the disk.
			w.addDisk(rootOf(replica), func(d *cdiv1.DataVolume) { d.OwnerReferences = fake.OwnedBy(vm) })
			*w.contentOf(replica) = content{writers: []string{"its author"}, unknownPast: true}
			w.lockless[replica] = true
		}
	}
}

// askToReset does what `jumpset reset --yes` does.
func (w *world) askToReset(replica string) {
	if w.watcher.dead {
		return
	}
	seen, err := w.watcher.Replica(quietly, replica, lifecycle.AllLive)
	if err != nil || seen.Exporter == nil || seen.Facts.Quarantined {
		return
	}
	if token := lifecycle.ResetToken(seen.Facts); token != "" {
		edit(w.management, seen.Exporter, func(e *jumpstarter.Exporter) {
			e.Annotations[contract.AnnotationResetRequest] = token
		})
		if disk := w.contentOf(replica); disk != nil {
			disk.consented = len(disk.writers)
		}
	}
}
