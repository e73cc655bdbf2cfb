package hold

import (
	"context"
	"errors"
	"fmt"
	"slices"

	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// image is a DataVolume that one set's disks are cloned from.
type image struct {
	name     string
	imported bool
	// serves lists the disks, such as "root", that it is the last good image of.
	serves []string
	// cloning says that an unfinished disk is being cloned from it.
	cloning bool
}

// use is a disk, such as "root", that some VM's template clones from an image.
type use struct{ disk, image string }

// needed says whether to hold an image. That is for as long as it is in use, because
// Argo CD prunes it in the very sync that brings its successor, long before that has imported.
func (i image) needed() bool { return len(i.serves) > 0 || i.imported && i.cloning }

// withServes returns a set's images with serves as it should be.
func withServes(images []image, uses []use) []image {
	imported := map[string]bool{}
	for _, image := range images {
		imported[image.name] = image.imported
	}
	kept := slices.Clone(images)
	for i, image := range images {
		var serves []string
		for _, use := range uses {
			standsIn := !imported[use.image] && slices.Contains(image.serves, use.disk)
			if image.imported && (use.image == image.name || standsIn) {
				serves = append(serves, use.disk)
			}
		}
		slices.Sort(serves)
		kept[i].serves = slices.Compact(serves)
	}
	return kept
}

// Images holds a target's images that a management namespace needs, and releases the others.
func Images(ctx context.Context, management, target kube.Cluster) error {
	read, replicas := kube.Read(ctx, target, false), kube.Read(ctx, management, false)
	uses, cloning, pools := map[string][]use{}, map[string]bool{}, map[string][]*cdiv1.DataVolume{}
	for _, vm := range kube.VMs.All(read) {
		if pool := vm.Annotations[contract.AnnotationPool]; ours(vm, management.Namespace()) && inAPool(replicas, vm.Name, vm.Namespace) {
			for _, template := range vm.Spec.DataVolumeTemplates {
				uses[pool] = append(uses[pool], use{kube.DiskRole(vm.Name, template.Name), kube.ClonedClaim(template.Spec, vm.Namespace)})
			}
		}
	}
	for _, volume := range kube.Volumes.All(read) {
		if volume.Status.Phase != cdiv1.Succeeded {
			cloning[kube.ClonedClaim(volume.Spec, volume.Namespace)] = true
		}
		if pool := volume.Annotations[contract.AnnotationPool]; volume.Labels[contract.LabelImage] != "" && ours(volume, management.Namespace()) {
			pools[pool] = append(pools[pool], volume)
		}
	}
	if err := errors.Join(read.Err(), replicas.Err()); err != nil {
		return err
	}
	var failed error
	for pool, volumes := range pools {
		failed = errors.Join(failed, holdPoolImages(ctx, target, volumes, uses[pool], cloning))
	}
	return failed
}

// inAPool is false for a VM that Retain has kept after its replica.
func inAPool(management *kube.Reader, name, namespace string) bool {
	configMap := kube.ConfigMaps.Get(management, name)
	if !kube.IsReplicaConfig(configMap) {
		return false
	}
	spec, err := kube.SpecOf(configMap)
	return err != nil || spec.Target.Namespace == namespace
}

func holdPoolImages(ctx context.Context, target kube.Cluster, volumes []*cdiv1.DataVolume, uses []use, cloning map[string]bool) error {
	images := make([]image, len(volumes))
	for i, v := range volumes {
		images[i] = image{name: v.Name, imported: v.Status.Phase == cdiv1.Succeeded, serves: stored.ServesOf(v), cloning: cloning[v.Name]}
	}
	kept := withServes(images, uses)
	// A successor is held before the image that it follows is let go.
	for _, held := range []bool{true, false} {
		for i, image := range kept {
			if image.needed() != held || settled(volumes[i], held) && slices.Equal(image.serves, images[i].serves) {
				continue
			}
			if err := kube.Patch(ctx, target, volumes[i], func(v *cdiv1.DataVolume) {
				v.Annotations = Set(v.Annotations, held)
				stored.SetServes(v, image.serves)
			}); err != nil {
				return fmt.Errorf("on %s: %w", image.name, err)
			}
		}
	}
	return nil
}
