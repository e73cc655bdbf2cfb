package observe

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

func succeeded(volume *cdiv1.DataVolume) bool {
	return volume != nil && volume.Status.Phase == cdiv1.Succeeded && volume.DeletionTimestamp == nil
}

// IsSource says whether a DataVolume or a PVC is an image, or else is cloned by some VM.
func IsSource(cached *kube.Reader, name string) bool {
	volume := kube.Volumes.Get(cached, name)
	return volume != nil && volume.Labels[contract.LabelImage] != "" ||
		kube.VMs.Any(cached, kube.KeyClones(name)) != nil
}

// SourceState changes whenever what describeSource makes of one may. It is empty if there is none.
func SourceState(cached *kube.Reader, name string) (state string) {
	if claim := kube.Claims.Get(cached, name); claim != nil {
		state = fmt.Sprintln(claim.UID, claim.Status.Phase)
	}
	if volume := kube.Volumes.Get(cached, name); volume != nil {
		state += fmt.Sprintln(volume.UID, volume.Labels, volume.Annotations,
			succeeded(volume), VolumeProblem(volume, cached))
	}
	return state
}

func (r *Replica) describeSource(template *kubevirtv1.DataVolumeTemplateSpec, cached *kube.Reader) lifecycle.Source {
	claim := kube.ClonedClaim(template.Spec, r.VM.Namespace)
	if claim == "" {
		return lifecycle.Source{Proven: r.proven(template, claim, cached)}
	}
	image := kube.Volumes.Get(cached, claim)
	// Only an image that has yet to be synced has nothing but its name to go by.
	awaited := image == nil && kube.Claims.Get(cached, claim) == nil &&
		strings.HasPrefix(claim, contract.ImageName(r.Spec.Set, ""))
	if !awaited &&
		(image == nil || image.Labels[contract.LabelImage] == "" ||
			image.Annotations[contract.AnnotationPool] != r.VM.Annotations[contract.AnnotationPool]) {
		return lifecycle.Source{Proven: r.proven(template, claim, cached)}
	}
	if succeeded(image) {
		return lifecycle.Source{Proven: true}
	}
	source := lifecycle.Source{Pending: claim}
	if image != nil {
		r.Volumes[claim], source.Problem = image, VolumeProblem(image, cached)
	}
	if r.VM.Annotations[contract.AnnotationOwnImage] != "" {
		return source
	}
	for _, old := range kube.Volumes.Find(cached, kube.KeyImages) {
		if succeeded(old) && old.Annotations[contract.AnnotationPool] == r.VM.Annotations[contract.AnnotationPool] &&
			slices.Contains(stored.ServesOf(old), kube.DiskRole(r.VM.Name, template.Name)) {
			source.Fallback = old.Name
		}
	}
	return source
}

// proven says whether a disk can be made from a source that is not a pool's image.
func (r *Replica) proven(template *kubevirtv1.DataVolumeTemplateSpec, claim string, cached *kube.Reader) bool {
	revision := template.Annotations[contract.AnnotationDiskRevision]
	switch current := r.Volumes[template.Name]; {
	case current == nil || current.Annotations[contract.AnnotationDiskRevision] == revision:
		// Nothing would be replaced, so nobody asks.
		return false
	case template.Spec.Source != nil && template.Spec.Source.Blank != nil:
		return true
	case claim != "":
		volume, source := kube.Volumes.Get(cached, claim), kube.Claims.Get(cached, claim)
		return succeeded(volume) || volume == nil && source != nil && source.Status.Phase == corev1.ClaimBound
	}
	return slices.ContainsFunc(kube.Volumes.Find(cached, kube.KeyRevision(revision)), succeeded)
}

func describeProgress(disk *lifecycle.Disk, volume *cdiv1.DataVolume) {
	phase := volume.Status.Phase
	// These two are filled at power-on, once the VM has a node.
	deferred := phase == cdiv1.WaitForFirstConsumer || phase == cdiv1.PendingPopulation
	underWay := strings.HasSuffix(string(phase), "InProgress") || strings.HasSuffix(string(phase), "Scheduled")

	disk.Filled = phase == cdiv1.Succeeded
	disk.Ready = disk.Filled || deferred
	disk.Unfilled = deferred || underWay || !disk.Filled && !disk.Claim
}

// Brief fits another program's message into a sentence of ours. CDI's have the URL
// that it fetches.
func Brief(message string) string {
	const limit = 300
	text := []rune(strings.TrimSuffix(strings.Join(strings.Fields(safe.Redact(message)), " "), "."))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}
