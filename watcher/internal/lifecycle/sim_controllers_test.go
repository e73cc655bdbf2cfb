package lifecycle

import (
	"slices"
	"time"
)

func (w *world) argoCD(m *machine) {
	lease := w.activeOn(m)
	protected := lease != nil && lease.witnessed
	switch {
	case m.inGit && m.exporterSide == nil:
		m.exporterSide, m.views = &exporterSide{scaled: true}, nil
	case !m.inGit && m.exporterSide != nil && !m.held:
		w.check(!protected, "a leased exporter was pruned", m)
		m.exporterSide = nil
		for _, lease := range slices.Clone(w.leases) {
			if lease.on == m {
				w.deleteLease(lease)
			}
		}
	}
	switch {
	case w.targetDown:
	case m.inGit && m.vmSide == nil:
		m.vmSide = &vmSide{uid: w.newUID(), generation: 1, consent: -1}
	case !m.inGit && m.vmSide != nil && !m.vmHeld && !w.retain:
		w.check(!protected, "a leased VM was pruned", m)
		m.vmSide = nil
	}
}

// importImages is also where Argo CD prunes those that have left Git.
func (w *world) importImages() {
	w.images = slices.DeleteFunc(w.images, func(i *simImage) bool { return i != w.image && !i.Held })
	w.image.Imported = !w.image.mistyped
}

func (w *world) jumpstarter(m *machine) {
	for _, lease := range w.leases {
		switch {
		case lease.ended || lease.on != nil:
		case w.online(m) && w.activeOn(m) == nil && (lease.byName == nil || lease.byName == m):
			lease.on, lease.began = m, w.now
		default:
			lease.pending = true
		}
	}
}

func (w *world) end(lease *simLease) {
	if m := lease.on; !lease.ended && m.exporterSide != nil {
		for _, pod := range m.pods {
			pod.missedLease = pod.missedLease || pod.Admitted && pod.serving != lease
		}
	}
	lease.ended = true
}

func (w *world) replicaSet(m *machine) {
	if m.exporterSide == nil {
		return
	}
	switch wanted := slices.IndexFunc(m.pods, func(p *simPod) bool { return !p.deleted() }); {
	case m.scaled && wanted < 0:
		uid := w.newUID()
		m.pods = append(m.pods, &simPod{Pod: Pod{Name: string(uid), UID: uid}})
	case !m.scaled && wanted >= 0:
		m.pods[wanted].Deleted = w.now
	}
}

func (w *world) kubelet(m *machine) {
	if m.exporterSide == nil {
		return
	}
	m.pods = slices.DeleteFunc(m.pods, func(p *simPod) bool { return p.deleted() && !p.running() })
	for _, pod := range m.pods {
		switch {
		case pod.Admitted && pod.Started.IsZero():
			w.check(!slices.ContainsFunc(m.pods, (*simPod).running), "two exporters share one identity", m)
			pod.Started = w.now
		case !pod.deleted():
		case !pod.hasServed:
			pod.Exited = w.now
		case pod.Hurried && pod.hungUp:
			w.crash(m, pod)
		default:
			pod.hungUp = true
		}
	}
}

// crash ends an exporter without a goodbye, so that it still looks online.
func (w *world) crash(m *machine, pod *simPod) {
	pod.Exited, m.onlineUntil = w.now, w.now.Add(75*time.Second)
}

func (w *world) exporter(m *machine) {
	if m.exporterSide == nil {
		return
	}
	lease := w.activeOn(m)
	for _, pod := range m.pods {
		switch {
		case !pod.running() || pod.serving == lease:
		case lease == nil:
			w.leaseGone(pod)
		// This leaves out a race that docs/lifecycle.md owns up to: a pod whose lease
		// ended before it had started takes the next before the watcher can stop it.
		// The watcher must still stop it, or no lease is ever served.
		case pod.missedLease && !w.reuse:
		// One that goes straight from a lease to the next serves neither.
		case pod.serving == nil || w.reuse:
			if !lease.served {
				w.served++
			}
			pod.serving, pod.hasServed, lease.served = lease, true, true
			w.checkClean(m)
			if m.vmSide != nil {
				m.servedBy = lease
			}
		}
	}
}

func (w *world) leaseGone(pod *simPod) {
	if pod.serving = nil; !w.reuse || pod.hungUp {
		pod.Exited = w.now
	}
}

// kubeVirt is also CDI and the garbage collector.
func (w *world) kubeVirt(m *machine) {
	if m.vmSide == nil {
		return
	}
	switch volume := m.volume; {
	case !m.on && m.instance && w.chance(2):
		m.instance = false
	case m.claim != nil && !m.instance && (volume == nil && w.chance(30) || volume != nil && volume.deleting && w.chance(2)):
		m.claim = nil
	case volume != nil && volume.deleting && m.claim == nil:
		m.volume = nil
	case volume == nil && m.on:
		m.volume = &simVolume{uid: w.newUID(), from: w.image}
	case volume == nil || volume.deleting:
	case !volume.filled && (m.claim != nil || volume.from.Imported && slices.Contains(w.images, volume.from)):
		// A PVC that is still there is adopted, data and all.
		if volume.filled = true; m.claim == nil {
			m.claim = &simClaim{}
		}
	case volume.filled && m.on:
		m.instance = true
	}
}

// controllers are the steps that are always being taken.
var controllers = []func(*world, *machine){
	(*world).jumpstarter, (*world).replicaSet, (*world).kubelet, (*world).exporter, (*world).kubeVirt,
}
