// Package stored is the watcher's memory: the annotations that it keeps on live
// objects, and their formats. Git renders none of them, and a later release must
// still read them all.
package stored

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

const (
	// On an Exporter.
	since        = contract.Group + "/since"
	awake        = contract.Group + "/awake"
	surplusSince = contract.Group + "/surplus-since"
	ticket       = contract.Group + "/reset-request"
	exits        = contract.Group + "/exits"
	lastExit     = contract.Group + "/last-exit"
	// On a VM.
	record = contract.Group + "/record"
	// On an image.
	serves = contract.Group + "/serves"

	// ConfigRevision on a pod is that of the config that it was admitted with.
	ConfigRevision = contract.Group + "/config-revision"
	// Node on a config Secret is the node whose address it has.
	Node = contract.Group + "/node"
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

// Status is what the watcher last said of a replica.
type Status struct {
	State contract.State
	Cause string
	Since time.Time
}

// StatusOf reads an Exporter's Status.
func StatusOf(exporter metav1.Object) Status {
	a := exporter.GetAnnotations()
	return Status{contract.State(a[contract.AnnotationState]), a[contract.AnnotationCause], parseTime(a[since])}
}

// SetStatus writes an Exporter's Status.
func SetStatus(exporter metav1.Object, status Status) {
	Set(exporter, contract.AnnotationState, string(status.State))
	Set(exporter, contract.AnnotationCause, status.Cause)
	Set(exporter, since, formatTime(status.Since))
}

// WishOf reads what scaling wants of an Exporter.
func WishOf(exporter metav1.Object) lifecycle.Wish {
	a := exporter.GetAnnotations()
	return lifecycle.Wish{Awake: a[awake] != "", SurplusSince: parseTime(a[surplusSince])}
}

// SetWish writes what scaling wants of an Exporter.
func SetWish(exporter metav1.Object, wish lifecycle.Wish) {
	Set(exporter, awake, unlessZero(wish.Awake, strconv.FormatBool))
	Set(exporter, surplusSince, formatTime(wish.SurplusSince))
}

// NotesOf reads an Exporter's Notes.
func NotesOf(exporter metav1.Object) lifecycle.Notes {
	a := exporter.GetAnnotations()
	count, _ := strconv.Atoi(a[exits])
	return lifecycle.Notes{Ticket: a[ticket], Exits: count, LastExit: types.UID(a[lastExit])}
}

// SetNotes writes an Exporter's Notes.
func SetNotes(exporter metav1.Object, notes lifecycle.Notes) {
	Set(exporter, ticket, notes.Ticket)
	Set(exporter, exits, unlessZero(notes.Exits, strconv.Itoa))
	Set(exporter, lastExit, string(notes.LastExit))
}

// RecordOf reads a VM's Record. One that cannot be read is as good as none,
// which makes any disk count as used.
func RecordOf(vm metav1.Object) lifecycle.Record {
	var r lifecycle.Record
	if json.Unmarshal([]byte(vm.GetAnnotations()[record]), &r) != nil {
		return lifecycle.Record{}
	}
	return r
}

// SetRecord writes a VM's Record.
func SetRecord(vm metav1.Object, r lifecycle.Record) {
	// It has only numbers, strings and booleans.
	text, _ := json.Marshal(r)
	Set(vm, record, string(text))
}

// ServesOf reads the disks that an image is the last good one of.
func ServesOf(image metav1.Object) []string {
	return strings.Fields(image.GetAnnotations()[serves])
}

// SetServes writes the disks that an image is the last good one of.
func SetServes(image metav1.Object, disks []string) { Set(image, serves, strings.Join(disks, " ")) }

func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, text)
	return t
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
