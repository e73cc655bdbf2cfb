package bake

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// newImage has no owner, since it must outlast its builder for as long as it is the last good one.
func (b builder) newImage() *cdiv1.DataVolume {
	root, name := b.VM.Spec.DataVolumeTemplates[0], b.VM.Annotations[contract.AnnotationBakes]
	return &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: b.VM.Namespace, Name: name,
			Labels: map[string]string{contract.LabelSet: b.VM.Labels[contract.LabelSet], contract.LabelImage: "true"},
			Annotations: map[string]string{
				contract.AnnotationPool: b.VM.Annotations[contract.AnnotationPool], contract.AnnotationBakes: name,
				contract.AnnotationBindImmediately: "true",
			},
		},
		Spec: cdiv1.DataVolumeSpec{
			Source: &cdiv1.DataVolumeSource{
				PVC: &cdiv1.DataVolumeSourcePVC{Namespace: b.VM.Namespace, Name: root.Name},
			},
			Storage: root.Spec.Storage,
		},
	}
}

func isBakedFor(image *cdiv1.DataVolume, namespace string) bool {
	return image.Annotations[contract.AnnotationBakes] != "" && contract.IsOfNamespace(image, namespace)
}

// MayHaveImages says whether a management namespace may still have baked images to delete. It reads
// past the cache, which may not show one that the watcher has only just made.
func MayHaveImages(ctx context.Context, target kube.Cluster, namespace string) bool {
	read := kube.Read(ctx, target, true)
	images := kube.Volumes.List(read, labels.Set{contract.LabelImage: "true"}.AsSelector())
	return read.Err() != nil || slices.ContainsFunc(images, func(image *cdiv1.DataVolume) bool {
		return isBakedFor(image, namespace)
	})
}

// deleteUnneeded does for a baked image what a prune does for any other.
func deleteUnneeded(ctx context.Context, target kube.Cluster, namespace string) (failed error) {
	read := kube.Read(ctx, target, false)
	for _, image := range kube.Volumes.Find(read, kube.KeyImages) {
		if !isBakedFor(image, namespace) {
			continue
		}
		inGit := kube.VMs.Any(read, kube.KeyBakes(image.Name)) != nil
		if inGit || contract.IsHeld(image.Annotations) || image.DeletionTimestamp != nil || read.Err() != nil {
			continue
		}
		// It may have been held since it was read.
		failed = errors.Join(failed, kube.DeleteUnchanged(ctx, target, image, metav1.DeletePropagationBackground))
	}
	return errors.Join(failed, read.Err())
}
