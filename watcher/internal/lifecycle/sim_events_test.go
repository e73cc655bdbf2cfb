package lifecycle

import (
	"slices"
	"time"
)

// events are what can happen next, each as likely as its weight.
var events = []struct {
	weight int
	happen func(*world, *machine)
}{
	{60, (*world).reconcile},
	{12, func(w *world, _ *machine) { w.scale() }},
	{70, (*world).stir},
	{5, (*world).argoCD},
	{3, func(w *world, _ *machine) { w.importImages() }},
	{3, func(w *world, _ *machine) { w.keepImages() }},
	{10, func(w *world, _ *machine) { w.now = w.now.Add(time.Duration(w.random.IntN(8)) * time.Second) }},

	{6, (*world).requestLease},
	{12, (*world).useLease},
	{4, (*world).endLease},
	{3, (*world).dropLease},
	{2, (*world).merge},
	{2, (*world).evict},
	{1, (*world).restartController},
	{2, (*world).operate},
	{2, func(w *world, _ *machine) { w.watcherDown = !w.watcherDown && w.chance(2) }},
	{2, func(w *world, _ *machine) { w.targetDown = !w.targetDown && w.chance(3) }},
}

func (w *world) happen() {
	total := 0
	for _, event := range events {
		total += event.weight
	}
	roll, m := w.random.IntN(total), w.machines[w.random.IntN(len(w.machines))]
	for _, event := range events {
		if roll -= event.weight; roll < 0 {
			event.happen(w, m)
			break
		}
	}
	w.checkClean(m)
}

// stir lets some of the controllers take a step.
func (w *world) stir(m *machine) {
	for _, step := range controllers {
		if w.chance(2) {
			step(w, m)
		}
	}
}

func (w *world) requestLease(m *machine) {
	queue := 0
	for _, lease := range w.leases {
		if lease.on == nil {
			queue++
		}
	}
	// A pool that is always full would never sleep.
	if !w.chance(1 + queue*queue*4) {
		return
	}
	lease := &simLease{uid: w.newUID(), created: w.now}
	if w.chance(4) {
		lease.byName = m
	}
	w.leases = append(w.leases, lease)
}

func (w *world) useLease(m *machine) {
	lease := w.user(m)
	if lease == nil || m.vmSide == nil {
		return
	}
	switch {
	case m.instance && m.claim != nil && w.chance(2):
		m.claim.writtenBy = lease
		m.claim.writes++
	case !m.on && !m.instance && w.chance(3):
		// The flash driver deletes in the background, and may die before it creates.
		if m.volume = nil; w.chance(2) && m.claim != nil {
			m.claim.writtenBy, m.generation = lease, m.generation+2
			return
		}
		m.volume, m.claim = &simVolume{uid: w.newUID(), filled: true}, &simClaim{writtenBy: lease, writes: w.serial}
	default:
		m.power(!m.on)
		m.poweredBy = lease
	}
}

func (vm *vmSide) power(on bool) {
	vm.on = on
	vm.generation++
	vm.version++
}

func (w *world) endLease(m *machine) {
	if lease := w.activeOn(m); lease != nil {
		w.end(lease)
	}
}

// dropLease is an administrator who deletes all of a replica's Leases.
func (w *world) dropLease(m *machine) {
	for _, lease := range slices.Clone(w.leases) {
		if lease.on == m && (lease.ended || w.chance(2)) {
			w.deleteLease(lease)
		}
	}
}

// deleteLease leaves out two races that docs/lifecycle.md owns up to: the
// exporter notices before its next lease, and a request for a reset still stands.
func (w *world) deleteLease(lease *simLease) {
	w.leases = slices.DeleteFunc(w.leases, func(l *simLease) bool { return l == lease })
	m := lease.on
	if w.end(lease); m.exporterSide != nil {
		for _, pod := range m.pods {
			if pod.running() && pod.serving == lease {
				w.leaseGone(pod)
			}
			pod.missedLease = pod.missedLease && m.vmSide != nil && m.record.Used
		}
	}
	if m.vmSide == nil {
		return
	}
	if m.servedBy == lease {
		// Only what it did to the VM is left to tell of it.
		m.servedBy = nil
	}
	if m.consent >= 0 && m.claim != nil {
		m.consent = m.claim.writes
	}
}

func (w *world) merge(m *machine) {
	switch w.random.IntN(6) {
	case 0:
		last := w.machines[len(w.machines)-1]
		last.inGit = !last.inGit || last.index == 0
	case 1:
		m.quarantined = !m.quarantined
	case 2:
		if m.exporterSide != nil {
			m.config++
		}
	default:
		if !w.targetDown {
			w.mergeImage(w.chance(2))
		}
	}
}

func (w *world) mergeImage(mistyped bool) {
	w.image = &simImage{Image: Image{Name: "image-" + string(w.newUID())}, mistyped: mistyped}
	w.images = append(w.images, w.image)
	for _, m := range w.machines {
		if m.vmSide != nil {
			m.power(m.on)
		}
	}
}

// evict is a drain or a rollout, or else the loss of the process.
func (w *world) evict(m *machine) {
	if m.exporterSide == nil {
		return
	}
	for _, pod := range m.pods {
		if pod.running() && w.chance(2) {
			w.crash(m, pod)
		} else if !pod.deleted() {
			pod.Deleted = w.now
		}
	}
}

// restartController ends every exporter, as the loss of its connection does.
func (w *world) restartController(*machine) {
	for _, m := range w.machines {
		if m.exporterSide != nil {
			for _, pod := range m.pods {
				if pod.running() {
					w.crash(m, pod)
				}
			}
		}
	}
}

// operate is a person who resets a VM, starts it, or restores it without its record.
func (w *world) operate(m *machine) {
	if !m.whole() || w.targetDown || w.activeOn(m) != nil {
		return
	}
	switch w.random.IntN(4) {
	case 0:
		if !m.on && !m.instance {
			m.power(true)
			m.poweredBy = nil
		}
	case 1:
		if len(m.pods) == 0 {
			m.uid, m.record, m.servedBy = w.newUID(), Record{}, nil
			m.version++
		}
	default:
		w.askReset(m)
	}
}

func (w *world) askReset(m *machine) {
	if m.quarantined {
		return
	}
	if m.notes.Ticket, m.consent = Ticket(w.look(m).Replica), 0; m.claim != nil {
		m.consent = m.claim.writes
	}
}
