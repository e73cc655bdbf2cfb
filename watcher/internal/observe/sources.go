package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func succeeded(volume *cdiv1.DataVolume) bool {
	return volume != nil && volume.Status.Phase == cdiv1.Succeeded && volume.DeletionTimestamp == nil
}

// isLost says that a PVC which is being cloned will never have anything on it.
func isLost(claim string, cached *kube.Reader) bool {
	if claim == "" {
		return false
	}
	if volume := kube.Volumes.Get(cached, claim); volume != nil {
		return VolumeProblem(volume, cached) != ""
	}
	return kube.Claims.Get(cached, claim) == nil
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
	if !awaited && !r.isPoolsImage(image) {
		return lifecycle.Source{Proven: r.proven(template, claim, cached)}
	}
	if succeeded(image) {
		return lifecycle.Source{Proven: true}
	}
	source := lifecycle.Source{Pending: claim}
	if image != nil {
		r.Volumes[claim], source.Problem = image, VolumeProblem(image, cached)
	} else if builder := kube.VMs.Any(cached, kube.KeyBakes(claim)); builder != nil {
		// The renderer has written it.
		source.Baking, _ = time.ParseDuration(builder.Annotations[contract.AnnotationBakeTimeout])
		source.Problem = BakeProblem(builder, cached)
	}
	if r.VM.Annotations[contract.AnnotationOwnImage] != "" {
		return source
	}
	for _, old := range kube.Volumes.Find(cached, kube.KeyImages) {
		serves := slices.Contains(contract.ImageUseOf(old).Serves, kube.DiskRole(r.VM.Name, template.Name))
		if serves && succeeded(old) && r.isPoolsImage(old) {
			source.Fallback = old.Name
		}
	}
	return source
}

// BakeProblem is why a builder will not make its image, if anything shows that.
func BakeProblem(builder *kubevirtv1.VirtualMachine, cached *kube.Reader) string {
	if failure := builder.Annotations[contract.AnnotationBakeFailure]; failure != "" {
		return fmt.Sprintf("builder %s has failed: %s; correct storage.prepare in Git, or delete that VM to try again",
			builder.Name, failure)
	}
	for _, template := range builder.Spec.DataVolumeTemplates {
		for _, name := range []string{kube.ClonedClaim(template.Spec, builder.Namespace), template.Name} {
			volume := kube.Volumes.Get(cached, name)
			if volume == nil {
				continue
			}
			if problem := VolumeProblem(volume, cached); problem != "" {
				return problem
			}
		}
	}
	if stalled := stall(builder); stalled != "" {
		return "builder " + builder.Name + ": " + stalled
	}
	return ""
}

// ImagesOf returns those of the pool's images that a disk's template names, or that stand in for that.
func (r *Replica) ImagesOf(ctx context.Context, disk lifecycle.Disk) (images []*cdiv1.DataVolume) {
	if !disk.Wanted {
		return nil
	}
	for _, name := range []string{kube.ClonedClaim(r.Template(disk.Name).Spec, r.VM.Namespace), disk.Source.Fallback} {
		if image := kube.Volumes.Get(kube.Read(ctx, r.Target.Cluster, false), name); r.isPoolsImage(image) {
			images = append(images, image)
		}
	}
	return images
}

func (r *Replica) isPoolsImage(volume *cdiv1.DataVolume) bool {
	return volume != nil && volume.Labels[contract.LabelImage] != "" &&
		volume.Annotations[contract.AnnotationPool] == r.VM.Annotations[contract.AnnotationPool]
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
		if volume != nil {
			return succeeded(volume)
		}
		return source != nil && source.Status.Phase == corev1.ClaimBound
	}
	return slices.ContainsFunc(kube.Volumes.Find(cached, kube.KeyRevision(revision)), succeeded)
}

func describeProgress(disk *lifecycle.Disk, volume *cdiv1.DataVolume) {
	disk.Filled, disk.Progress = volume.Status.Phase == cdiv1.Succeeded, string(volume.Status.Progress)
	disk.Ready = disk.Filled || isDeferred(volume)
	disk.Unfilled = IsUnfilled(volume, disk.Claim)
}
