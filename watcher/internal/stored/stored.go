// Package stored is the watcher's memory: the annotations that it keeps on live
// objects, and their formats. Git renders none of them, and a later release must
// still read them all.
package stored

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

const (
	// On an Exporter.
	reason           = contract.Group + "/reason"
	alarm            = contract.Group + "/alarm"
	since            = contract.Group + "/since"
	reasonSince      = contract.Group + "/reason-since"
	lastAvailable    = contract.Group + "/last-available"
	awake            = contract.Group + "/awake"
	surplusSince     = contract.Group + "/surplus-since"
	poolMissingSince = contract.Group + "/pool-missing-since"
	turn             = contract.Group + "/turn"
	stoppedBy        = contract.Group + "/rollout-stopped-by"
	resetRequest     = contract.Group + "/reset-request"
	resetRequested   = contract.Group + "/reset-requested"
	exits            = contract.Group + "/exits"
	lastExit         = contract.Group + "/last-exit"
	lastEnd          = contract.Group + "/last-end"
	guest            = contract.Group + "/guest"
	// On a VM.
	record = contract.Group + "/record"
	// On an image.
	serves  = contract.Group + "/serves"
	retired = contract.Group + "/retired"

	// Ties on a pod are the parts of its config which it is useless without.
	Ties = contract.Group + "/ties"
	// Mode on a pod is what it was admitted for.
	Mode   = contract.Group + "/mode"
	closed = contract.Group + "/closed"
	// Node on a config Secret is the node whose address it has.
	Node = contract.Group + "/node"

	// LabelAvailable on an Exporter changes whenever it becomes Available. Jumpstarter
	// looks at its waiting leases again when a label changes, but not when an exporter registers.
	LabelAvailable = contract.Group + "/available"
)

// Set sets an annotation, or removes it when the value is empty.
func Set(object metav1.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	if annotations[key] = value; value == "" {
		delete(annotations, key)
	}
	object.SetAnnotations(annotations)
}

// StatusOf reads an Exporter's Status.
func StatusOf(exporter metav1.Object) lifecycle.Status {
	a := exporter.GetAnnotations()
	return lifecycle.Status{
		State: contract.State(a[contract.AnnotationState]), Reason: lifecycle.Reason(a[reason]),
		Cause: a[contract.AnnotationCause], Alarm: a[alarm],
		Since: parseTime(a[since]), ReasonSince: parseTime(a[reasonSince]), LastAvailable: parseTime(a[lastAvailable]),
		Guest: parseGuest(a[guest]),
	}
}

// parseGuest reads the restarts, the instance and the lease. A lease that is one of two is empty.
func parseGuest(text string) (g lifecycle.Guest) {
	if text != "" {
		_, _ = fmt.Sscan(text, &g.Restarts, &g.Instance, &g.Lease)
	}
	return g
}

func formatGuest(g lifecycle.Guest) string {
	return fmt.Sprintf("%d %s %s", g.Restarts, g.Instance, g.Lease)
}

// SetStatus writes an Exporter's Status.
func SetStatus(exporter metav1.Object, status lifecycle.Status) {
	Set(exporter, contract.AnnotationState, string(status.State))
	Set(exporter, reason, string(status.Reason))
	Set(exporter, contract.AnnotationCause, status.Cause)
	Set(exporter, alarm, status.Alarm)
	Set(exporter, since, formatTime(status.Since))
	Set(exporter, reasonSince, formatTime(status.ReasonSince))
	Set(exporter, lastAvailable, formatTime(status.LastAvailable))
	Set(exporter, guest, unlessZero(status.Guest, formatGuest))
}

// WishOf reads what scaling wants of an Exporter.
func WishOf(exporter metav1.Object) lifecycle.Wish {
	a := exporter.GetAnnotations()
	return lifecycle.Wish{
		Awake: a[awake] != "", SurplusSince: parseTime(a[surplusSince]),
		PoolMissingSince: parseTime(a[poolMissingSince]),
		Turn:             a[turn] != "", StoppedBy: a[stoppedBy],
	}
}

// SetWish writes what scaling wants of an Exporter.
func SetWish(exporter metav1.Object, wish lifecycle.Wish) {
	Set(exporter, awake, unlessZero(wish.Awake, strconv.FormatBool))
	Set(exporter, surplusSince, formatTime(wish.SurplusSince))
	Set(exporter, poolMissingSince, formatTime(wish.PoolMissingSince))
	Set(exporter, turn, unlessZero(wish.Turn, strconv.FormatBool))
	Set(exporter, stoppedBy, wish.StoppedBy)
}

// ExitsOf reads an Exporter's Exits.
func ExitsOf(exporter metav1.Object) lifecycle.Exits {
	a := exporter.GetAnnotations()
	count, _ := strconv.Atoi(cmp.Or(a[exits], "0"))
	return lifecycle.Exits{Count: count, Last: types.UID(a[lastExit]), End: a[lastEnd]}
}

// SetExits writes an Exporter's Exits.
func SetExits(exporter metav1.Object, e lifecycle.Exits) {
	Set(exporter, exits, unlessZero(e.Count, strconv.Itoa))
	Set(exporter, lastExit, string(e.Last))
	Set(exporter, lastEnd, e.End)
}

// ResetRequestOf reads an Exporter's ResetRequest.
func ResetRequestOf(exporter metav1.Object) lifecycle.ResetRequest {
	a := exporter.GetAnnotations()
	return lifecycle.ResetRequest{Token: a[resetRequest], Made: parseTime(a[resetRequested])}
}

// SetResetRequest writes an Exporter's ResetRequest.
func SetResetRequest(exporter metav1.Object, request lifecycle.ResetRequest) {
	Set(exporter, resetRequest, request.Token)
	Set(exporter, resetRequested, formatTime(request.Made))
}

// noLease is the mark of a pod that was closed while it had none.
const noLease = "idle"

// ClosedOf reads whether a pod is closed, and the lease that it had then.
func ClosedOf(pod metav1.Object) (isClosed bool, lease types.UID) {
	mark := pod.GetAnnotations()[closed]
	return mark != "", types.UID(strings.TrimPrefix(mark, noLease))
}

// SetClosed closes a pod.
func SetClosed(pod metav1.Object, lease types.UID) { Set(pod, closed, cmp.Or(string(lease), noLease)) }

// storedRecord names its VM, so that a copy or a restore does not pass for the original.
// The first release wrote none.
type storedRecord struct {
	VM types.UID `json:"vm,omitempty"`
	lifecycle.Record
}

// RecordOf reads a VM's Record. One that cannot be read is as good as none.
func RecordOf(vm metav1.Object) lifecycle.Record {
	var r storedRecord
	if json.Unmarshal([]byte(vm.GetAnnotations()[record]), &r) != nil || r.VM != "" && r.VM != vm.GetUID() {
		return lifecycle.Record{}
	}
	r.Exists = true
	return r.Record
}

// SetRecord writes a VM's Record.
func SetRecord(vm metav1.Object, r lifecycle.Record) {
	text, _ := json.Marshal(storedRecord{vm.GetUID(), r}) // it has only numbers, strings and booleans
	Set(vm, record, string(text))
}

// ServesOf reads the disks that an image is the last good one of.
func ServesOf(image metav1.Object) []string {
	return strings.Fields(image.GetAnnotations()[serves])
}

// SetServes writes the disks that an image is the last good one of.
func SetServes(image metav1.Object, disks []string) { Set(image, serves, strings.Join(disks, " ")) }

// RetiredOf reads when an image was replaced, and for which disks, if it is kept for a revert.
func RetiredOf(image metav1.Object) (at time.Time, disks []string) {
	when, rest, _ := strings.Cut(image.GetAnnotations()[retired], " ")
	return parseTime(when), strings.Fields(rest)
}

// SetRetired writes what RetiredOf reads.
func SetRetired(image metav1.Object, at time.Time, disks []string) {
	Set(image, retired, strings.TrimSpace(formatTime(at)+" "+strings.Join(disks, " ")))
}

func parseTime(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	t, _ := time.Parse(time.RFC3339Nano, text)
	return t.UTC()
}

func formatTime(t time.Time) string {
	return unlessZero(t, func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) })
}

func unlessZero[T comparable](value T, format func(T) string) string {
	var zero T
	if value == zero {
		return ""
	}
	return format(value)
}
