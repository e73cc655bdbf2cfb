// Package fake plays Jumpstarter, the kubelet with its exporters, KubeVirt and CDI, as those
// behave in `make live`. The simulation runs it on stores in memory, and the e2e tests on
// real API servers. It imports nothing of the watcher's.
package fake

import (
	"iter"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// Site is the two clusters, and what the programs on them know that no API server does.
// Each method that is named after a program gives that a turn. It is for one goroutine at a time.
type Site struct {
	Management, Target Store
	Pace               Pace
	// Skew is how far the clocks of Jumpstarter and the kubelet are ahead.
	Skew time.Duration
	// Endpoint is where Jumpstarter says that it answers.
	Endpoint string
	Observer Observer

	Faults
	// Exporters are those of the pods that exist.
	Exporters []*Exporter
	known     map[string]*registration
}

// Pace is how long things take. In the zero value, each takes a turn.
type Pace struct {
	// Start and Linger are an exporter's time before it registers, and after it has signed off.
	Start, Linger time.Duration
	Hook          time.Duration
	// Boot and Shutdown are a guest's.
	Boot, Shutdown time.Duration
	// Silence is how long a dead exporter stays online, and NodeTimeout its lost node ready.
	Silence, NodeTimeout time.Duration
}

// Faults are what is going wrong.
type Faults struct {
	JumpstarterDown bool
	// TargetCutOff keeps the exporters from reaching the target.
	TargetCutOff bool
	// Crashing makes every exporter exit as it starts, and Mute run without registering.
	Crashing, Mute bool
	// Provisioning keeps every import waiting for its volume.
	Provisioning bool
}

// Observer is whoever runs a site.
type Observer interface {
	// Races says whether one of Jumpstarter's races comes about, which it does once in so many times.
	Races(oneIn int) bool
	// Tell is given each Event as it happens.
	Tell(Event)
}

// Event is something that a test may want to judge.
type Event struct {
	Kind    EventKind
	Replica string
	// Exporter and Lease are set where they apply.
	Exporter *Exporter
	Lease    string
}

// EventKind says what has happened.
type EventKind string

// The kinds.
const (
	ExporterStarts EventKind = "an exporter starts"
	// ExporterIsKilled is by the kubelet, at its pod's deadline.
	ExporterIsKilled EventKind = "an exporter is killed"
	LeaseIsAssigned  EventKind = "a lease is assigned"
	SessionOpens     EventKind = "a session opens"
	GuestStarts      EventKind = "a guest starts"
	ClaimIsAdopted   EventKind = "a DataVolume adopts an older PVC"
)

func (s *Site) now() metav1.Time { return metav1.NewTime(time.Now().Add(s.Skew)) }

// Store is one namespace of an API server. Like controllers, the fakes shrug off a write that fails.
type Store interface {
	// Get returns nil if there is none. What it and List return must not be changed.
	Get(kind reflect.Type, name string) client.Object
	List(kind reflect.Type) []client.Object
	Create(client.Object)
	// Update says whether it has. It may refuse a VM or a lock that has changed since.
	Update(before, after client.Object) bool
	// Delete waits for finalizers, and for nothing else.
	Delete(client.Object)
}

// Get returns an object, or nil.
func Get[T client.Object](s Store, name string) T {
	object, _ := s.Get(reflect.TypeFor[T](), name).(T)
	return object
}

// Each ranges over the objects of a kind.
func Each[T client.Object](s Store) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, object := range s.List(reflect.TypeFor[T]()) {
			if !yield(object.(T)) {
				return
			}
		}
	}
}

// Edit updates an object, and says whether it has.
func Edit[T client.Object](s Store, object T, change func(T)) bool {
	after := object.DeepCopyObject().(T)
	change(after)
	return s.Update(object, after)
}

// OwnedBy makes an owner the controller of something.
func OwnedBy(owner client.Object) []metav1.OwnerReference {
	kind := reflect.TypeOf(owner).Elem().Name()
	version := map[string]schema.GroupVersion{
		"VirtualMachine": kubevirtv1.GroupVersion, "DataVolume": cdiv1.SchemeGroupVersion,
		"Exporter": jumpstarter.GroupVersion,
	}[kind]
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, version.WithKind(kind))}
}
