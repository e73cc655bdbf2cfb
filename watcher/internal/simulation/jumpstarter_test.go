package simulation_test

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// An afterLease hook takes hookTime, and is allowed hookTimeout.
const hookTime, hookTimeout = 6 * time.Second, 10 * time.Second

// exporter is the `jmp run` of one pod.
type exporter struct {
	pod, replica string
	// port and exitsAfterLease are from its config.
	port            string
	exitsAfterLease bool
	hasHook         bool
	driver          int
	// hookEnds is set once its afterLease hook has begun.
	hookEnds   time.Time
	started    time.Time
	registered bool
	// lease is the one that it has picked up. It picks up no other until it has seen none.
	lease    string
	pickedUp time.Time
	hungUp   bool
	leaving  bool
	// signedOff is when it unregistered, after which its process lingers.
	signedOff time.Time
	ended     bool
	endedAt   time.Time
	nodeLost  bool
	// firstAssigned is the oracle's note of its first lease, picked up or not.
	firstAssigned *jumpstarter.Lease
}

// registry is what Jumpstarter's controller keeps on an Exporter beyond the fields that jumpset reads.
type registry struct {
	leaseRef string
	lastSeen time.Time
}

func (w *world) crash(e *exporter) {
	if !e.ended {
		w.say("the exporter in %s ends", e.pod)
		e.ended, e.endedAt = true, time.Now()
	}
}

func (w *world) setStatus(replica string, set func(*jumpstarter.ExporterStatus)) {
	if e := get[*jumpstarter.Exporter](w.management, replica); e != nil {
		edit(w.management, e, func(e *jumpstarter.Exporter) { set(&e.Status) })
	}
}

func (w *world) report(e *exporter, status string) {
	w.setStatus(e.replica, func(s *jumpstarter.ExporterStatus) { s.ExporterStatus = status })
}

func (w *world) runExporters() {
	for _, e := range w.exporters {
		if !e.ended {
			w.runExporter(e, w.registry[e.replica])
		}
	}
}

func (w *world) runExporter(e *exporter, known *registry) {
	if known == nil || w.jumpstarterDown {
		w.crash(e)
		return
	}
	if !e.signedOff.IsZero() {
		if time.Since(e.signedOff) >= 4*time.Second {
			w.crash(e)
		}
		return
	}
	if e.registered {
		known.lastSeen = time.Now()
	}
	switch {
	case e.leaving, e.hungUp && e.lease == "":
		if e.signedOff = time.Now(); !e.leaving {
			w.crash(e)
		}
		w.setStatus(e.replica, func(s *jumpstarter.ExporterStatus) { s.Devices, s.ExporterStatus = nil, "Offline" })
	case !e.registered && time.Since(e.started) >= time.Second:
		e.registered, known.lastSeen = true, time.Now()
		w.setStatus(e.replica, func(s *jumpstarter.ExporterStatus) {
			s.Devices, s.ExporterStatus = []jumpstarter.Device{{UUID: "power"}}, "Available"
		})
	case e.registered && e.lease == "" && known.leaseRef != "":
		w.say("%s picks up %s", e.pod, known.leaseRef)
		e.lease, e.pickedUp = known.leaseRef, time.Now()
		w.report(e, "LeaseReady")
	case e.lease != "" && known.leaseRef == "" && e.hasHook && e.hookEnds.IsZero():
		e.hookEnds = time.Now().Add(hookTime)
		w.report(e, "AfterLeaseHook")
	case time.Now().Before(e.hookEnds):
	case e.lease != "" && (known.leaseRef == "" || !e.hookEnds.IsZero()):
		e.hookEnds = time.Time{}
		// It says that it is free a moment before it exits.
		e.lease, e.leaving = "", e.exitsAfterLease || e.hungUp
		w.report(e, "Available")
	}
}

func setCondition(status *jumpstarter.ExporterStatus, kind string, holds bool) {
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: kind, Status: metav1.ConditionStatus(either(holds, "True", "False")),
	})
}

// reconcileExporters derives what the lease controller goes by, and so lags behind.
func (w *world) reconcileExporters() {
	if w.jumpstarterDown {
		return
	}
	for e := range each[*jumpstarter.Exporter](w.management) {
		if e.Status.Credential == nil {
			w.issueToken(e)
			continue
		}
		known, conditions := w.registry[e.Name], e.Status.Conditions
		known.leaseRef = ""
		for _, lease := range w.activeOn(e.Name) {
			known.leaseRef = lease.Name
		}
		online := time.Since(known.lastSeen) < time.Minute && e.Status.ExporterStatus != "Offline"
		registered := len(e.Status.Devices) > 0
		if online != meta.IsStatusConditionTrue(conditions, "Online") ||
			registered != meta.IsStatusConditionTrue(conditions, "Registered") {
			w.setStatus(e.Name, func(s *jumpstarter.ExporterStatus) {
				setCondition(s, "Online", online)
				setCondition(s, "Registered", registered)
			})
		}
	}
}

func (w *world) issueToken(e *jumpstarter.Exporter) {
	name := e.Name + "-exporter"
	if get[*corev1.Secret](w.management, name) == nil {
		w.management.create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{"token": []byte("token")},
		})
	}
	w.registry[e.Name] = &registry{}
	w.setStatus(e.Name, func(s *jumpstarter.ExporterStatus) {
		s.Credential, s.Endpoint = &corev1.LocalObjectReference{Name: name}, "grpc.example.com:443"
	})
}

func (w *world) activeOn(replica string) (active []*jumpstarter.Lease) {
	for lease := range each[*jumpstarter.Lease](w.management) {
		if !lease.Status.Ended && lease.Status.ExporterRef.Name == replica {
			active = append(active, lease)
		}
	}
	return active
}

func (w *world) assignLeases() {
	if w.jumpstarterDown {
		return
	}
	// Its cache may not yet show what it has just assigned.
	var overlooked string
	for lease := range each[*jumpstarter.Lease](w.management) {
		if lease.Status.Ended || lease.Status.ExporterRef.Name != "" {
			continue
		}
		switch free, matches := w.freeFor(lease, overlooked); {
		case !matches:
			w.end(lease)
		case free != "":
			edit(w.management, lease, func(l *jumpstarter.Lease) {
				l.Status.ExporterRef.Name, l.Status.BeginTime = free, now()
			})
			w.judgeAssignment(free, get[*jumpstarter.Lease](w.management, lease.Name))
			if overlooked = ""; w.stormy && w.watched() && w.chance(4) {
				overlooked = free
			}
		case len(lease.Status.Conditions) == 0:
			edit(w.management, lease, func(l *jumpstarter.Lease) {
				l.Status.Conditions = []metav1.Condition{{Type: "Pending", Status: metav1.ConditionTrue}}
			})
		}
	}
}

func (w *world) freeFor(lease *jumpstarter.Lease, overlooked string) (free string, matches bool) {
	for e := range each[*jumpstarter.Exporter](w.management) {
		if wanted := lease.Spec.ExporterRef.Name; wanted != "" && wanted != e.Name {
			continue
		}
		matches = true
		up := meta.IsStatusConditionTrue(e.Status.Conditions, "Online") &&
			meta.IsStatusConditionTrue(e.Status.Conditions, "Registered")
		if up && slices.Contains([]string{"", "Available"}, e.Status.ExporterStatus) &&
			(e.Name == overlooked || len(w.activeOn(e.Name)) == 0) {
			return e.Name, true
		}
	}
	return "", matches
}

func (w *world) end(lease *jumpstarter.Lease) {
	w.endedAt[lease.Name] = time.Now()
	edit(w.management, lease, func(l *jumpstarter.Lease) {
		l.Status.Ended, l.Labels = true, map[string]string{"jumpstarter.dev/lease-ended": "true"}
	})
}

// collectManagement is the garbage collector. An Exporter owns its Leases and its config.
func (w *world) collectManagement() {
	for lease := range each[*jumpstarter.Lease](w.management) {
		name := lease.Status.ExporterRef.Name
		if (name != "" || lease.Status.Ended) && get[*jumpstarter.Exporter](w.management, name) == nil {
			w.management.remove(lease)
		}
	}
	for secret := range each[*corev1.Secret](w.management) {
		if orphaned[*jumpstarter.Exporter](w.management, secret) {
			w.management.remove(secret)
		}
	}
}
