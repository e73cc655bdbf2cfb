package contract

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ImageUse is what the watcher stores on an image's DataVolume. A disk is named as in its VM, such as "root".
type ImageUse struct {
	// Serves are the disks that it is the last good image of.
	Serves []string
	// Retired is when it stopped serving the disks in Served, while it is kept for a revert.
	Retired time.Time
	Served  []string
}

const (
	annotationServes  = Group + "/serves"
	annotationRetired = Group + "/retired"
)

// ImageUseOf reads an image's ImageUse.
func ImageUseOf(image metav1.Object) ImageUse {
	when, served, _ := strings.Cut(image.GetAnnotations()[annotationRetired], " ")
	return ImageUse{
		Serves:  strings.Fields(image.GetAnnotations()[annotationServes]),
		Retired: parseTime(when), Served: strings.Fields(served),
	}
}

// SetImageUse writes an image's ImageUse.
func SetImageUse(image metav1.Object, use ImageUse) {
	Annotate(image, annotationServes, strings.Join(use.Serves, " "))
	Annotate(image, annotationRetired, strings.TrimSpace(formatTime(use.Retired)+" "+strings.Join(use.Served, " ")))
}
