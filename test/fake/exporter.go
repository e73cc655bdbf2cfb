package fake

import (
	"time"

	policyv1 "k8s.io/api/policy/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// Exporter is the `jmp run` of one pod, with jumpset's drivers and the wrapper around it.
type Exporter struct {
	Pod, Replica string
	// Config is read once, at the start.
	Config string
	// Stock says that its pod is an earlier release's. It knows no lock, and serves the first lease that
	// it hears of until it hears of none. Told to stop after it has had one, it waits for another.
	Stock bool
	// Lease is the one whose session is open, since Opened.
	Lease  string
	Opened time.Time
	Ended  bool
	// Frozen says that it does nothing, though its connection stays.
	Frozen bool

	once, hasHook      bool
	registered, served bool
	// listed says that it has told Jumpstarter of its devices.
	listed bool
	// gaps is its registration's when its session opened, and unreleased a lease whose lock it still has.
	gaps       int
	unreleased string
	leaving    bool
	// These are zero until they happen. A kubelet heeds only the deadline of a pod's first delete.
	started, hookBegan, toldToStop, deadline, signedOff, nodeLost time.Time
}

// Once says that it serves one lease.
func (e *Exporter) Once() bool { return e.once }

// Running returns a replica's exporter that has not ended, or nil.
func (s *Site) Running(replica string) *Exporter {
	for _, e := range s.Exporters {
		if e.Replica == replica && !e.Ended {
			return e
		}
	}
	return nil
}

// Crash ends an exporter with no word to Jumpstarter.
func (s *Site) Crash(e *Exporter) {
	if !e.Ended && e.registered {
		s.registration(e.Replica).lastSeen = time.Now()
	}
	e.Ended = true
}

// LoseNode ends an exporter together with its kubelet.
func (s *Site) LoseNode(e *Exporter) {
	s.Crash(e)
	e.nodeLost = time.Now()
}

func (s *Site) report(e *Exporter, status string) {
	s.setStatus(e.Replica, func(s *jumpstarter.ExporterStatus) { s.ExporterStatus = status })
}

// RunExporters gives each exporter a turn.
func (s *Site) RunExporters() {
	for _, e := range s.Exporters {
		switch {
		case e.Ended:
		case e.Frozen:
			// The wrapper kills it.
			if !e.toldToStop.IsZero() && time.Since(e.toldToStop) >= 10*time.Second {
				s.Crash(e)
			}
		case s.JumpstarterDown:
			s.Crash(e)
		case !e.signedOff.IsZero():
			e.Ended = time.Since(e.signedOff) >= s.Pace.Linger
		case e.Lease != "":
			s.runSession(e, s.registration(e.Replica))
		default:
			s.runIdle(e, s.registration(e.Replica))
		}
	}
}

func (s *Site) runIdle(e *Exporter, known *registration) {
	switch told := !e.toldToStop.IsZero(); {
	case e.leaving, told && (!e.Stock || !e.served):
		e.signedOff = time.Now()
		if e.registered {
			s.setStatus(e.Replica, func(s *jumpstarter.ExporterStatus) { s.Devices, s.ExporterStatus = nil, "Offline" })
		}
	case !e.registered && !s.Mute && time.Since(e.started) >= s.Pace.Start:
		e.registered = true
		s.setStatus(e.Replica, func(s *jumpstarter.ExporterStatus) { s.Devices, s.ExporterStatus = nil, "Available" })
		s.listDevices(e)
	case e.registered && !e.listed:
		s.listDevices(e)
	case e.registered && known.named != "":
		if e.Lease = s.take(e, known.named); e.Lease == "" {
			return
		}
		e.gaps, e.Opened = known.gaps, time.Now()
		s.setStatus(e.Replica, func(s *jumpstarter.ExporterStatus) {
			if s.ExporterStatus = "LeaseReady"; e.once && !e.Stock {
				s.Devices = nil
			}
		})
		s.Observer.Tell(Event{Kind: SessionOpens, Replica: e.Replica, Exporter: e, Lease: e.Lease})
	}
}

// listDevices waits until the VM is on offer, or has a lease to resume.
func (s *Site) listDevices(e *Exporter) {
	_, lock := s.lockOf(e)
	if e.listed = e.Stock || lock.Pod != "" || lock.Held(); e.listed {
		s.setStatus(e.Replica, func(s *jumpstarter.ExporterStatus) {
			s.Devices = []jumpstarter.Device{{UUID: "power"}}
		})
	}
}

func (s *Site) runSession(e *Exporter, known *registration) {
	over := known.gaps != e.gaps || known.named != e.Lease && s.hasLostLock(e)
	switch {
	case e.hookBegan.IsZero() && !over:
	case e.hookBegan.IsZero() && e.hasHook:
		e.hookBegan = time.Now()
		s.report(e, "AfterLeaseHook")
	case time.Since(e.hookBegan) >= s.Pace.Hook:
		// It says that it is free a moment before it exits.
		s.report(e, "Available")
		s.release(e)
		e.Lease, e.hookBegan, e.served = "", time.Time{}, true
		e.leaving = e.once || !e.toldToStop.IsZero()
	}
}

// The rest is internal/drivers/jumpset_drivers/lock.py.

func (s *Site) lockOf(e *Exporter) (stored *policyv1.PodDisruptionBudget, lock contract.Lock) {
	if !e.Stock && !s.TargetCutOff {
		stored = Get[*policyv1.PodDisruptionBudget](s.Target, contract.LockName(e.Replica))
	}
	if stored != nil {
		lock, _ = contract.LockOf(stored)
	}
	return stored, lock
}

func (s *Site) hasLostLock(e *Exporter) bool {
	_, lock := s.lockOf(e)
	return !e.Stock && !s.TargetCutOff && (lock.Ended || lock.Lease != e.Lease)
}

// take returns the lease to serve, if any.
func (s *Site) take(e *Exporter, named string) string {
	if e.Stock {
		return named
	}
	stored, lock := s.lockOf(e)
	if lock.Lease != "" && !lock.Ended && lock.Lease != e.unreleased {
		return lock.Lease
	}
	vm := Get[*kubevirtv1.VirtualMachine](s.Target, e.Replica)
	reused := vm != nil && vm.Annotations[contract.AnnotationRecycleStrategy] == string(contract.InPlaceReuse)
	if lock.Pod == "" || lock.Dirty != "" && !reused {
		return ""
	}
	lock.Lease, lock.Ended, lock.Dirty, lock.Epoch = named, false, contract.ReasonUsed, lock.Epoch+1
	if !Edit(s.Target, stored, func(stored *policyv1.PodDisruptionBudget) { contract.SetLock(stored, lock) }) {
		return ""
	}
	return named
}

func (s *Site) release(e *Exporter) {
	for e.unreleased = e.Lease; e.unreleased != ""; {
		stored, lock := s.lockOf(e)
		if stored == nil {
			return
		}
		held := lock.Lease == e.Lease
		lock.Lease, lock.Ended = "", false
		if !held ||
			Edit(s.Target, stored, func(stored *policyv1.PodDisruptionBudget) { contract.SetLock(stored, lock) }) {
			e.unreleased = ""
		}
	}
}
