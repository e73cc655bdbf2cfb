package contract

import (
	"maps"
	"slices"
	"strings"
)

// AnnotationHeld is on each object that the watcher holds, which keeps Argo CD from pruning it.
// The admission policies go by it, and Git never renders it.
const AnnotationHeld = Group + "/held"

// LedgerName names the ConfigMap that lists the targets where the watcher may have holds. Under
// LedgerKey it has a "secret/namespace" to a line. Nothing else leads to a target that has left Git.
const (
	LedgerName = "jumpset-watcher"
	LedgerKey  = "targets"
)

// holdMarker ends the options that a hold adds; Argo CD ignores options it does not
// know. Being part of the value, it vanishes when Git renders the annotation
// itself, so a release cannot strip what Retain brought in mid-lease.
const holdMarker = ",HeldBy=jumpset"

var holdOptions = map[string]string{
	AnnotationSyncOptions:    KeepSyncOptions,
	AnnotationCompareOptions: KeepCompareOptions,
}

// IsHeld says whether there is a hold to release.
func IsHeld(annotations map[string]string) bool {
	for key, keep := range holdOptions {
		if strings.Contains(annotations[key], keep+holdMarker) {
			return true
		}
	}
	return annotations[AnnotationHeld] != ""
}

// IsWhollyHeld says whether an object has all that a hold gives. Git may render some of it.
func IsWhollyHeld(annotations map[string]string) bool {
	for key, keep := range holdOptions {
		if !covers(annotations[key], keep) {
			return false
		}
	}
	return annotations[AnnotationHeld] != ""
}

// WithHold returns the annotations with a hold, or without one.
func WithHold(annotations map[string]string, held bool) map[string]string {
	out := map[string]string{}
	maps.Copy(out, annotations)
	out[AnnotationHeld] = "true"
	if !held {
		delete(out, AnnotationHeld)
	}
	for key, keep := range holdOptions {
		switch value := out[key]; {
		case held && !covers(value, keep):
			// In front, because the first Prune= wins.
			out[key] = strings.TrimSuffix(keep+holdMarker+","+value, ",")
		case !held && value == keep+holdMarker:
			delete(out, key)
		case !held && strings.Contains(value, keep+holdMarker):
			out[key] = strings.Replace(strings.Replace(value, keep+holdMarker+",", "", 1), ","+keep+holdMarker, "", 1)
		}
	}
	return out
}

func covers(value, keep string) bool {
	if value == keep || value == keep+holdMarker {
		return true
	}
	have := strings.Split(strings.ReplaceAll(value, " ", ""), ",")
	return !slices.ContainsFunc(strings.Split(keep, ","), func(option string) bool {
		return !slices.Contains(have, option)
	})
}
