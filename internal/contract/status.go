package contract

import (
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Status is what the watcher says of a replica, on its Exporter. It is for people, Argo CD's
// health check and `jumpset status`: the watcher decides nothing by it. Each field is an
// annotation of its own, because Argo CD's Lua has no parser.
type Status struct {
	State  State
	Reason Reason
	// Cause says, in a sentence, what the replica waits for or what has failed.
	Cause string
	// Alarm is what needs a person though the replica goes on.
	Alarm string
	// Since is when it entered State.
	Since time.Time
}

// The annotations that hold a Status.
const (
	AnnotationState  = Group + "/state"
	AnnotationReason = Group + "/reason"
	AnnotationCause  = Group + "/cause"
	AnnotationAlarm  = Group + "/alarm"
	annotationSince  = Group + "/since"
)

// LabelAvailable on an Exporter changes whenever it becomes Available. Jumpstarter looks
// at its waiting leases again when a label changes, but not when an exporter registers.
const LabelAvailable = Group + "/available"

// AnnotationResetRequest on an Exporter is written by `jumpset reset`. It stands for the
// disks as their owner saw them, and is void once they have been used again.
const AnnotationResetRequest = Group + "/reset-request"

// StatusOf reads an Exporter's Status.
func StatusOf(exporter metav1.Object) Status {
	a := exporter.GetAnnotations()
	return Status{
		State: State(a[AnnotationState]), Reason: Reason(a[AnnotationReason]),
		Cause: a[AnnotationCause], Alarm: a[AnnotationAlarm], Since: parseTime(a[annotationSince]),
	}
}

// SetStatus writes an Exporter's Status.
func SetStatus(exporter metav1.Object, status Status) {
	if status.State == StateAvailable && StatusOf(exporter).State != StateAvailable {
		exporter.GetLabels()[LabelAvailable] = strconv.FormatInt(status.Since.UnixMilli(), 10)
	}
	Annotate(exporter, AnnotationState, string(status.State))
	Annotate(exporter, AnnotationReason, string(status.Reason))
	Annotate(exporter, AnnotationCause, status.Cause)
	Annotate(exporter, AnnotationAlarm, status.Alarm)
	Annotate(exporter, annotationSince, formatTime(status.Since))
}

// LastAvailable is when an Exporter last became Available.
func LastAvailable(exporter metav1.Object) time.Time {
	milliseconds, _ := strconv.ParseInt(exporter.GetLabels()[LabelAvailable], 10, 64)
	return time.UnixMilli(milliseconds)
}

// State is where a replica is in its life.
type State string

// The states of a replica.
const (
	// StateWaiting means that it lacks something that should come by itself, such as a token or an address.
	StateWaiting State = "Waiting"
	// StateStandby means that it has no pod, and its VM is off. A lease wakes it.
	StateStandby State = "Standby"
	// StatePreparing means that it is getting its disks, its boot and its pod.
	StatePreparing State = "Preparing"
	// StateAvailable means that it can be leased now.
	StateAvailable State = "Available"
	// StateLeased means that it serves a lease.
	StateLeased State = "Leased"
	// StateResetting means that it is losing its used or outdated disks.
	StateResetting State = "Resetting"
	// StateRetained means that it has been used, and is out of the pool until `jumpset reset`.
	StateRetained State = "Retained"
	// StateQuarantined means that it is offline because its set says so.
	StateQuarantined State = "Quarantined"
	// StateFailed means that it needs a person.
	StateFailed State = "Failed"
)

// States lists them.
var States = []State{
	StateStandby, StatePreparing, StateAvailable, StateLeased, StateResetting,
	StateRetained, StateQuarantined, StateWaiting, StateFailed,
}
