// Package hold keeps Argo CD from pruning live objects for a while: what a hold
// is, which objects carry a replica's or an image's, and where to find them again.
// When a replica is held is for package lifecycle to say.
package hold

import (
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
)

// marker ends the options that a hold adds; Argo CD ignores options it does not
// know. Being part of the value, it vanishes when Git renders the annotation
// itself, so a release cannot strip what Retain brought in mid-lease.
const marker = ",HeldBy=jumpset"

// annotationHeld is what the admission policies go by. Git never renders it.
const annotationHeld = contract.Group + "/held"

var options = map[string]string{
	contract.AnnotationSyncOptions:    contract.KeepSyncOptions,
	contract.AnnotationCompareOptions: contract.KeepCompareOptions,
}

// Held says whether there is a hold to release.
func Held(annotations map[string]string) bool {
	for key, keep := range options {
		if strings.Contains(annotations[key], keep+marker) {
			return true
		}
	}
	return annotations[annotationHeld] != ""
}

// Whole says whether an object has all that a hold gives. Git may render some of it.
func Whole(annotations map[string]string) bool {
	for key, keep := range options {
		if !covers(annotations[key], keep) {
			return false
		}
	}
	return annotations[annotationHeld] != ""
}

// Set returns the annotations with a hold, or without one.
func Set(annotations map[string]string, held bool) map[string]string {
	out := map[string]string{}
	maps.Copy(out, annotations)
	if out[annotationHeld] = "true"; !held {
		delete(out, annotationHeld)
	}
	for key, keep := range options {
		switch value := out[key]; {
		case held && !covers(value, keep):
			// In front, because the first Prune= wins.
			out[key] = strings.TrimSuffix(keep+marker+","+value, ",")
		case !held && value == keep+marker:
			delete(out, key)
		case !held && strings.Contains(value, keep+marker):
			out[key] = strings.Replace(strings.Replace(value, keep+marker+",", "", 1), ","+keep+marker, "", 1)
		}
	}
	return out
}

func covers(value, keep string) bool {
	if value == keep || value == keep+marker {
		return true
	}
	have := strings.Split(strings.ReplaceAll(value, " ", ""), ",")
	return !slices.ContainsFunc(strings.Split(keep, ","), func(option string) bool {
		return !slices.Contains(have, option)
	})
}
