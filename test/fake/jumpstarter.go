package fake

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// TokenPrefix starts each exporter's token.
const TokenPrefix = "exporter-token-"

// registration is what Jumpstarter's controller keeps on an Exporter beyond the fields that jumpset reads.
type registration struct {
	// named is the lease that it tells the exporter of, and gaps counts the times that it has named none.
	named string
	gaps  int
	// lastSeen is when the last exporter went.
	lastSeen time.Time
}

// SetCondition sets one of an Exporter's or a Lease's.
func SetCondition(conditions *[]metav1.Condition, kind string, holds bool) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, metav1.Condition{Type: kind, Status: status, Reason: "Fake"})
}

func (s *Site) setStatus(replica string, set func(*jumpstarter.ExporterStatus)) {
	if e := Get[*jumpstarter.Exporter](s.Management, replica); e != nil {
		Edit(s.Management, e, func(e *jumpstarter.Exporter) { set(&e.Status) })
	}
}

// Active returns the leases that are assigned and have not ended, by replica.
func (s *Site) Active() map[string][]*jumpstarter.Lease {
	active := map[string][]*jumpstarter.Lease{}
	for lease := range Each[*jumpstarter.Lease](s.Management) {
		if lease.Active() {
			active[lease.Status.ExporterRef.Name] = append(active[lease.Status.ExporterRef.Name], lease)
		}
	}
	return active
}

// ExporterController issues tokens, and derives what the lease controller goes by, so that lags behind.
func (s *Site) ExporterController() {
	if s.JumpstarterDown {
		return
	}
	active := s.Active()
	for e := range Each[*jumpstarter.Exporter](s.Management) {
		if e.Status.Credential == nil {
			s.issueToken(e)
			continue
		}
		known := s.registration(e.Name)
		known.name(active[e.Name], s.Observer)
		process := s.Running(e.Name)
		seen := process != nil && process.registered || time.Since(known.lastSeen) < s.Pace.Silence
		online, registered := seen && e.Status.ExporterStatus != "Offline", len(e.Status.Devices) > 0
		if len(e.Status.Conditions) == 0 || online != meta.IsStatusConditionTrue(e.Status.Conditions, "Online") ||
			registered != meta.IsStatusConditionTrue(e.Status.Conditions, "Registered") {
			Edit(s.Management, e, func(e *jumpstarter.Exporter) {
				SetCondition(&e.Status.Conditions, "Online", online)
				SetCondition(&e.Status.Conditions, "Registered", registered)
			})
		}
	}
}

// name takes the last of a list that has no fixed order.
func (r *registration) name(active []*jumpstarter.Lease, observer Observer) {
	switch {
	case len(active) > 1 && observer.Races(2):
		r.named = active[1].Name
	case len(active) > 0:
		r.named = active[0].Name
	case r.named != "":
		r.named, r.gaps = "", r.gaps+1
	}
}

func (s *Site) registration(replica string) *registration {
	if s.known == nil {
		s.known = map[string]*registration{}
	}
	if s.known[replica] == nil {
		s.known[replica] = &registration{}
	}
	return s.known[replica]
}

func (s *Site) issueToken(e *jumpstarter.Exporter) {
	name := e.Name + "-exporter"
	if Get[*corev1.Secret](s.Management, name) == nil {
		s.Management.Create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: OwnedBy(e)},
			Data:       map[string][]byte{"token": []byte(TokenPrefix + e.UID)},
		})
	}
	if secret := Get[*corev1.Secret](s.Management, name); secret != nil && metav1.IsControlledBy(secret, e) {
		delete(s.known, e.Name)
		Edit(s.Management, e, func(e *jumpstarter.Exporter) {
			e.Status.Credential, e.Status.Endpoint = &corev1.LocalObjectReference{Name: name}, s.Endpoint
		})
	}
}

// LeaseController assigns the leases that wait.
func (s *Site) LeaseController() {
	// Its cache may not yet show what it has just assigned.
	var overlooked string
	for lease := range Each[*jumpstarter.Lease](s.Management) {
		early := lease.Spec.BeginTime.After(s.now().Time)
		if s.JumpstarterDown || lease.Status.Ended || lease.Active() || early {
			continue
		}
		switch free, matches := s.freeFor(lease, overlooked); {
		case !matches:
			s.End(lease)
		case free != nil:
			s.Assign(lease, free)
			if overlooked = ""; s.Observer.Races(4) {
				overlooked = free.Name
			}
		case !meta.IsStatusConditionTrue(lease.Status.Conditions, "Pending"):
			Edit(s.Management, lease,
				func(l *jumpstarter.Lease) { SetCondition(&l.Status.Conditions, "Pending", true) })
		}
	}
}

// Matches says whether a lease asks for an exporter.
func Matches(lease *jumpstarter.Lease, e *jumpstarter.Exporter) bool {
	for key, value := range lease.Spec.Selector.MatchLabels {
		if e.Labels[key] != value {
			return false
		}
	}
	return cmp.Or(lease.Spec.ExporterRef.Name, e.Name) == e.Name
}

func (s *Site) freeFor(lease *jumpstarter.Lease, overlooked string) (free *jumpstarter.Exporter, matches bool) {
	for e := range Each[*jumpstarter.Exporter](s.Management) {
		if !Matches(lease, e) {
			continue
		}
		matches = true
		up := meta.IsStatusConditionTrue(e.Status.Conditions, "Online") &&
			meta.IsStatusConditionTrue(e.Status.Conditions, "Registered")
		if up && e.Status.ExporterStatus == "Available" && (e.Name == overlooked || len(s.Active()[e.Name]) == 0) {
			return e, true
		}
	}
	return nil, matches
}

// Assign gives a lease an exporter, free or not.
func (s *Site) Assign(lease *jumpstarter.Lease, e *jumpstarter.Exporter) {
	Edit(s.Management, lease, func(l *jumpstarter.Lease) {
		l.OwnerReferences, l.Status.ExporterRef.Name, l.Status.BeginTime = OwnedBy(e), e.Name, s.now()
		SetCondition(&l.Status.Conditions, "Ready", true)
	})
	s.Observer.Tell(Event{Kind: LeaseIsAssigned, Replica: e.Name, Lease: lease.Name})
}

// Release is a client that leaves its shell. Its exporter says that it is free before the lease has ended.
func (s *Site) Release(lease *jumpstarter.Lease) {
	if e := s.Running(lease.Status.ExporterRef.Name); e != nil && e.Lease == lease.Name && !e.hasHook && !e.Frozen {
		s.report(e, "Available")
	}
	s.End(lease)
}

// End is an expiry, or a client that gives up.
func (s *Site) End(lease *jumpstarter.Lease) {
	Edit(s.Management, lease, func(l *jumpstarter.Lease) {
		l.Status.Ended, l.Labels = true, map[string]string{jumpstarter.LabelLeaseEnded: "true"}
	})
}
