package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// ClonedClaim is the PVC in its own namespace that a disk is cloned from, if any.
func ClonedClaim(spec cdiv1.DataVolumeSpec, namespace string) string {
	if spec.Source == nil || spec.Source.PVC == nil || cmp.Or(spec.Source.PVC.Namespace, namespace) != namespace {
		return ""
	}
	return spec.Source.PVC.Name
}

// DiskRole is a disk's name without its VM's, such as "root".
func DiskRole(vm, disk string) string { return strings.TrimPrefix(disk, contract.DiskName(vm, "")) }

func succeeded(volume *cdiv1.DataVolume) bool {
	return volume != nil && volume.Status.Phase == cdiv1.Succeeded && volume.DeletionTimestamp == nil
}

func (r *Replica) describeSource(template *kubevirtv1.DataVolumeTemplateSpec, cached *kube.Reader) lifecycle.Source {
	claim := ClonedClaim(template.Spec, r.VM.Namespace)
	if !strings.HasPrefix(claim, contract.ImageName(r.Spec.Set, "")) {
		return lifecycle.Source{Proven: r.proven(template, claim, cached)}
	}
	image := kube.Volumes.Get(cached, claim)
	if succeeded(image) {
		return lifecycle.Source{Proven: true}
	}
	source := lifecycle.Source{Pending: claim}
	if image != nil {
		r.Volumes[claim], source.Problem = image, volumeProblem(image)
	}
	for _, old := range kube.Volumes.Find(cached, kube.KeyImages) {
		if succeeded(old) && old.Annotations[contract.AnnotationPool] == r.VM.Annotations[contract.AnnotationPool] &&
			slices.Contains(stored.ServesOf(old), DiskRole(r.VM.Name, template.Name)) {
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
	disk.Problem = volumeProblem(volume)
}

// stalls are the reasons of a DataVolume's false conditions that need a person.
var stalls = []string{
	"Error", "ImagePullFailed", "Unschedulable",
	"CloneValidationFailed", "CloneWithoutSource", "ErrClaimNotValid", "ErrExceededQuota", "ErrIncompatiblePVC",
}

// loopingImport is the number of restarts after which an import has failed even
// while its next try runs. CDI itself never gives up.
const loopingImport = 3

func volumeProblem(volume *cdiv1.DataVolume) string {
	var what string
	status := volume.Status
	stalled := slices.IndexFunc(status.Conditions, func(c cdiv1.DataVolumeCondition) bool {
		return c.Status != corev1.ConditionTrue && slices.Contains(stalls, c.Reason)
	})
	switch {
	case status.Phase == cdiv1.Succeeded:
		return ""
	case stalled >= 0:
		what = cmp.Or(status.Conditions[stalled].Message, status.Conditions[stalled].Reason)
	case status.Phase == cdiv1.Failed:
		what = "it has failed"
	case status.RestartCount >= loopingImport:
		what = "its importer keeps restarting"
	default:
		return ""
	}
	return fmt.Sprintf("DataVolume %s cannot be filled: %s; correct its source or storage in Git, or read `kubectl describe dv -n %s %[1]s` on the target",
		volume.Name, Brief(what), volume.Namespace)
}

// Brief fits another program's message into a sentence of ours.
func Brief(message string) string {
	const limit = 300
	text := []rune(strings.TrimSuffix(strings.Join(strings.Fields(message), " "), "."))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}
