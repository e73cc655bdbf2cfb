package contract

// Annotations that the watcher writes on an Exporter, for the health check and
// for `jumpset status`. They are plain text because Argo CD's Lua has no parser.
const (
	// AnnotationState holds a State.
	AnnotationState = Group + "/state"

	// AnnotationCause says, in a sentence, what the replica waits for or what
	// has failed. It is absent when there is nothing to say.
	AnnotationCause = Group + "/cause"
)

// State is where a replica is in its life.
type State string

// The states of a replica.
const (
	// StateWaiting lacks something that should come by itself: a token, a VM, an address.
	StateWaiting State = "Waiting"
	// StateStandby has no pod and a halted VM; a lease wakes it.
	StateStandby State = "Standby"
	// StatePreparing is getting its disks and its pod.
	StatePreparing State = "Preparing"
	// StateAvailable can be leased now.
	StateAvailable State = "Available"
	// StateLeased serves a lease.
	StateLeased State = "Leased"
	// StateResetting is losing the disks that a lease used.
	StateResetting State = "Resetting"
	// StateRetained is used, and out of the pool until `jumpset reset`.
	StateRetained State = "Retained"
	// StateQuarantined is offline because its set says so.
	StateQuarantined State = "Quarantined"
	// StateFailed needs a person; AnnotationCause says why.
	StateFailed State = "Failed"
)
