package contract

import (
	"encoding/json"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Lock says who may use a VM, who does, and who has. It is kept beside the VM, which owns
// it, in a PodDisruptionBudget. So the write that gives a lease the VM also makes a drain of
// its node wait. The watcher makes it before the VM's first disk.
//
// An exporter takes the lock before it serves a lease, and the watcher closes it before
// it touches the VM. Both write with the version that they have read, so only one can win.
// The exporter's half is internal/drivers/jumpset_drivers/lock.py.
type Lock struct {
	// Pod is the exporter pod that the VM is on offer through. Without one, the lock is closed.
	Pod types.UID `json:"pod,omitempty"`
	// Next is a pod that is started while the VM is being made ready. It is assigned no lease until the lock opens.
	Next types.UID `json:"next,omitempty"`
	// Lease is the name of the lease that has the VM. An exporter sets it, and clears it
	// once that lease's session has closed. The watcher clears it if the exporter is gone.
	Lease string `json:"lease,omitempty"`
	// Ended says that Lease is over. An exporter cannot always tell that by itself.
	Ended bool `json:"ended,omitempty"`
	// Dirty is why the disks are not as they were made: ReasonUsed, ReasonUnknownPast,
	// ReasonNewImage or ReasonResetRequested. Only a finished reset clears it.
	Dirty Reason `json:"dirty,omitempty"`
	// Epoch counts the VM's leases and resets.
	Epoch int `json:"epoch,omitempty"`
	// Cleaned is the Epoch of its last reset.
	Cleaned int `json:"cleaned,omitempty"`

	// Key is a hash of the lease key that the watcher has booted the disks with.
	Key string `json:"key,omitempty"`
	// Booted is the boot revision that the watcher has booted the disks with.
	Booted string `json:"booted,omitempty"`
	// Guest is how far that boot has come, for as long as the VM runs from it.
	Guest GuestStage `json:"guest,omitempty"`
	// Doubted says that the VM could not start in a lease, and has not run since.
	Doubted bool `json:"doubted,omitempty"`
}

// Held says that a lease has the VM.
func (l Lock) Held() bool { return l.Lease != "" && !l.Ended }

// GuestStage is how far a boot of the watcher's has come.
type GuestStage string

// The stages.
const (
	GuestBooting GuestStage = "booting"
	GuestOffered GuestStage = "offered"
)

const annotationLock = Group + "/lock"

const lockPrefix = "jumpset-lock."

// LockName names the object that holds a VM's Lock.
func LockName(vm string) string { return lockPrefix + vm }

// LockOf reads a Lock. One that cannot be read is as good as none.
func LockOf(stored *policyv1.PodDisruptionBudget) (lock Lock, ok bool) {
	if json.Unmarshal([]byte(stored.Annotations[annotationLock]), &lock) != nil {
		return Lock{}, false
	}
	return lock, true
}

// SetLock writes a Lock.
func SetLock(stored *policyv1.PodDisruptionBudget, lock Lock) {
	text, _ := json.Marshal(lock) // it has only numbers, strings and booleans
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, annotationLock, string(text))
	// A budget of 0 would still keep a guest that is not ready. With no selector it keeps none.
	stored.Spec = policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1))}
	if lock.Held() {
		vm := strings.TrimPrefix(stored.Name, lockPrefix)
		stored.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{LabelVM: vm}}
	}
}
