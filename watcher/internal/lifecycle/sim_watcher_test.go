package lifecycle

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// view is what the watcher read, with what its writes are conditional on.
type view struct {
	Replica
	version int64
	volume  types.UID
}

func (w *world) look(m *machine) (v view) {
	w.readPods(m, &v)
	w.readTarget(m, &v)
	w.readLeases(m, &v)
	return v
}

func (w *world) readPods(m *machine, v *view) {
	v.Name, v.Awake, v.Quarantined, v.LateDisks = m.name, m.wish.Awake, m.quarantined, w.lateDisks
	v.Published, v.Online, v.Notes, v.Scaled = true, w.online(m), m.notes, m.scaled
	v.Held, v.Exposed = m.held, !m.held
	for _, pod := range m.pods {
		pod.Outdated = pod.config != m.config
		v.Pods = append(v.Pods, pod.Pod)
	}
}

func (w *world) readLeases(m *machine, v *view) {
	for _, lease := range w.leases {
		if lease.on == m && lease.ended {
			v.Ended = v.Ended.With(lease.uid, lease.began)
		} else if lease.on == m {
			v.Lease = lease.uid
		}
	}
}

func (w *world) readTarget(m *machine, v *view) {
	if v.Blind = w.targetDown; v.Blind || m.vmSide == nil {
		v.Obstacle.Cause = "no VM"
		return
	}
	v.version, v.Held, v.Exposed = m.version, v.Held || m.vmHeld, v.Exposed || !m.vmHeld
	root := Disk{Name: "root", Wanted: true, Claim: m.claim != nil, Source: w.source()}
	if volume := m.volume; volume != nil {
		v.volume, root.Volume, root.Deleting = volume.uid, true, volume.deleting
		root.Ready, root.Filled, root.Unfilled = volume.filled, volume.filled, !volume.filled && !root.Claim
		if root.Flashed = volume.from == nil; !root.Flashed {
			root.From, root.Outdated = volume.from.Name, volume.from != w.image
		}
	}
	v.VM = &VM{UID: m.uid, Generation: m.generation, Reuse: w.reuse, Retain: w.retain, On: m.on, Instance: m.instance, Record: m.record, Disks: []Disk{root}}
	if m.foreign {
		v.VM.Disks = append(v.VM.Disks, Disk{Name: "foreign", Wanted: true, Volume: true, Foreign: true})
	}
}

func (w *world) source() Source {
	if w.image.Imported {
		return Source{Proven: true}
	}
	source := Source{Pending: w.image.Name}
	if w.image.mistyped {
		source.Problem = "404"
	}
	for _, image := range w.images {
		if len(image.Serves) > 0 {
			source.Fallback = image.Name
		}
	}
	return source
}

// cached is a view whose two halves may each be old.
func (w *world) cached(m *machine) (v view, fresh bool) {
	m.views = append(m.views[max(len(m.views)-5, 0):], w.look(m))
	if !w.chance(3) {
		return m.views[len(m.views)-1], true
	}
	v, target := m.views[w.random.IntN(len(m.views))], m.views[w.random.IntN(len(m.views))]
	v.VM, v.Blind, v.Obstacle, v.version, v.volume = target.VM, target.Blind, target.Obstacle, target.version, target.volume
	return v, false
}

// meanwhile is what leases and controllers get done between two requests.
func (w *world) meanwhile(m *machine) {
	for w.chance(4) {
		w.stir(m)
		w.stir(m)
		w.useLease(m)
		if w.chance(8) {
			w.endLease(m)
		}
	}
}

// reconcile is one pass of the watcher, which may be killed at any request.
func (w *world) reconcile(m *machine) {
	if w.watcherDown || m.exporterSide == nil {
		return
	}
	v, fresh := w.cached(m)
	decide := func() Plan { return decision{Replica: v.Replica, guards: w.guards, now: w.now}.decide() }
	lease, plan := w.activeOn(m), decide()
	reachable := !w.targetDown && m.vmSide != nil
	if m.held = m.held || plan.Hold; w.chance(20) {
		return
	}
	if plan.Hold && reachable && v.VM != nil {
		m.vmHeld = true
	}
	if plan.Confirm {
		v = view{}
		for _, read := range []func(*machine, *view){w.readPods, w.readTarget, w.readLeases} {
			read(m, &v)
			w.meanwhile(m)
		}
		plan = decide()
	}
	if plan.Release && reachable {
		m.vmHeld = false
	}
	if w.chance(20) {
		return
	}
	m.held = m.held && !plan.Release
	w.apply(m, v, plan.Step)
	if plan.State != m.state {
		m.state, m.since = plan.State, w.now
	}
	if fresh && reachable && lease != nil && lease.served && m.record.Lease == lease.uid {
		lease.witnessed = true
	}
}

func (w *world) apply(m *machine, v view, step Step) {
	if step.Action != "" {
		w.writes++
	}
	switch step.Action {
	case "":
	case WriteNotes:
		if m.notes == v.Notes {
			m.notes = step.Notes
		}
	case ScaleUp, ScaleDown:
		m.scaled = step.Action == ScaleUp
	case AdmitPod, EvictPod, KillPod:
		if i := slices.IndexFunc(m.pods, func(p *simPod) bool { return p.Name == step.Name }); i >= 0 {
			w.applyToPod(m, v, step.Action, m.pods[i])
		}
	default:
		if !w.targetDown && m.vmSide != nil && m.uid == v.VM.UID {
			w.applyToVM(m, v, step)
		}
	}
}

func (w *world) applyToPod(m *machine, v view, action Action, pod *simPod) {
	if action == AdmitPod {
		pod.Admitted, pod.config = !pod.deleted(), m.config
		var now view
		w.readLeases(m, &now)
		pod.missedLease = now.Ended != v.Ended
		return
	}
	if lease := w.user(m); action == KillPod && lease != nil && pod.serving == lease && pod.running() {
		// The race that remains: it took a lease after it was evicted and last checked.
		w.check(pod.deleted() && v.Lease != lease.uid, "an exporter was killed while it served a lease", m)
	}
	if pod.Hurried = pod.Hurried || action == KillPod; !pod.deleted() {
		pod.Deleted = w.now
	}
}

func (w *world) applyToVM(m *machine, v view, step Step) {
	if step.Action == HaltVM || step.Action == DeleteDisk {
		lease := w.activeOn(m)
		w.check(w.user(m) == nil, "a VM was halted or wiped while it served a lease", m)
		w.check(lease == nil || !lease.witnessed, "a lease that lost its pod was not resumed", m)
		w.check(!m.quarantined, "a quarantined VM was touched", m)
	}
	switch {
	case step.Action == CreateDisk && m.volume == nil:
		m.volume = &simVolume{uid: w.newUID(), from: w.image}
		if i := slices.IndexFunc(w.images, func(i *simImage) bool { return i.Name == step.Image }); i >= 0 {
			m.volume.from = w.images[i]
		}
	case step.Action == DeleteDisk:
		w.check(step.Name == "root", "somebody else's disk was deleted", m)
		w.deleteDisk(m, v)
	case m.version != v.version:
	case step.Action == HaltVM:
		m.power(false)
	case step.Action == WriteRecord:
		if m.record.Used && !step.Record.Used {
			m.servedBy = nil
		}
		m.record = step.Record
		m.version++
	}
}

func (w *world) deleteDisk(m *machine, v view) {
	if m.volume != nil && m.volume.uid != v.volume {
		return
	}
	w.check(!m.instance, "a disk was deleted under a running guest", m)
	// One that was read as unfilled may have filled since, but with nothing of anybody's.
	if m.claim != nil && (v.VM.Disks[0].Claim || m.claim.writes > 0) {
		asked := m.record.Asked && m.claim.writes <= m.consent
		w.check(asked || !w.reuse && !w.retain, "a disk that was meant to last was deleted unasked", m)
		w.check(asked || m.record.Used || w.image.Imported, "a good disk was given up for an image that has not imported", m)
	}
	if m.volume != nil {
		m.volume.deleting = true
	} else {
		m.claim = nil
	}
}

var poolLabels = labels.Set{"app": "pool"}

func (w *world) scale() {
	if w.watcherDown {
		return
	}
	var members []Member
	for _, m := range w.machines {
		if m.exporterSide != nil {
			members = append(members, Member{
				Name: m.name, Set: "pool", Index: m.index, Scaling: w.scaling, Labels: poolLabels,
				Quarantined: m.quarantined, Leased: w.activeOn(m) != nil, State: m.state, Since: m.since, Wish: m.wish,
			})
		}
	}
	var waiting []Demand
	for _, lease := range w.leases {
		if demand := (Demand{Selector: labels.Everything(), Since: lease.created}); lease.pending && !lease.ended && lease.on == nil {
			if lease.byName != nil {
				demand.Exporter = lease.byName.name
			}
			waiting = append(waiting, demand)
		}
	}
	changes, _ := (&scaler{guards: w.guards, now: w.now}).scale(members, waiting)
	for _, m := range w.machines {
		if wish, changed := changes[m.name]; changed {
			m.wish = wish
			w.writes++
		}
	}
}

func (w *world) keepImages() {
	if w.watcherDown || w.targetDown {
		return
	}
	images := make([]Image, len(w.images))
	for i, image := range w.images {
		images[i] = image.Image
		images[i].Cloning = slices.ContainsFunc(w.machines, func(m *machine) bool {
			return m.vmSide != nil && m.volume != nil && m.volume.from == image && !m.volume.filled
		})
	}
	for i, kept := range KeepImages(images, []ImageUse{{Disk: "root", Image: w.image.Name}}) {
		w.images[i].Image = kept
	}
}
