package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// image is a DataVolume that one set's disks are cloned from.
type image struct {
	name     string
	imported bool
	// cloning says that an unfinished disk is being cloned from it.
	cloning bool
	contract.ImageUse
}

// needed says whether to hold an image. That is for as long as it is in use, because
// Argo CD prunes it in the very sync that brings its successor, long before that has imported.
func (i image) needed() bool { return len(i.Serves)+len(i.Served) > 0 || i.imported && i.cloning }

// withServes returns a set's images with serves as it should be.
func withServes(images []image, uses []kube.Use) []image {
	imported := map[string]bool{}
	for _, image := range images {
		imported[image.name] = image.imported
	}
	kept := slices.Clone(images)
	for i, image := range images {
		var serves []string
		for _, use := range uses {
			standsIn := !imported[use.Image] && slices.Contains(image.Serves, use.Disk)
			if image.imported && (use.Image == image.name || standsIn) {
				serves = append(serves, use.Disk)
			}
		}
		slices.Sort(serves)
		kept[i].Serves = slices.Compact(serves)
	}
	return kept
}

// withRetired keeps, for a while, the image that each disk had last. It returns when
// the first of those is due to go, or 0.
func withRetired(before, after []image, keep time.Duration, now time.Time) (due time.Duration) {
	for i := range after {
		if len(after[i].Serves) == 0 && len(before[i].Serves) > 0 {
			after[i].Retired, after[i].Served = now, before[i].Serves
		}
	}
	for i, kept := range after {
		superseded := slices.ContainsFunc(after, func(other image) bool {
			return other.Retired.After(kept.Retired) && slices.Equal(other.Served, kept.Served)
		})
		if left := kept.Retired.Add(keep).Sub(now); left <= 0 || superseded || len(kept.Serves) > 0 {
			after[i].Retired, after[i].Served = time.Time{}, nil
		} else {
			due = min(cmp.Or(due, left), left)
		}
	}
	return due
}

// pool is what decides about one set's images.
type pool struct {
	volumes      []*cdiv1.DataVolume
	uses         []kube.Use
	keepPrevious time.Duration
}

// Images holds the images that a management namespace needs, and releases the others.
// It returns when to do so again though nothing has changed, or 0.
func Images(ctx context.Context, management, target kube.Cluster, now time.Time) (after time.Duration, failed error) {
	read, replicas := kube.Read(ctx, target, false), kube.Read(ctx, management, false)
	cloning, pools := map[string]bool{}, map[string]*pool{}
	for _, volume := range kube.Volumes.Find(read, kube.KeyImages) {
		if name := volume.Annotations[contract.AnnotationPool]; contract.IsOfNamespace(volume, management.Namespace()) {
			cloning[volume.Name] = kube.Volumes.Any(read, kube.KeyClones(volume.Name)) != nil
			pools[name] = cmp.Or(pools[name],
				&pool{keepPrevious: keepPrevious(replicas, volume.Labels[contract.LabelSet])})
			pools[name].volumes = append(pools[name].volumes, volume)
		}
	}
	for _, vms := range kube.AlikeVMs(read) {
		if p := pools[vms.Pool]; p != nil && anyInAPool(replicas, vms.Names, target.Namespace()) {
			p.uses = append(p.uses, vms.Uses...)
		}
	}
	if err := errors.Join(read.Err(), replicas.Err()); err != nil {
		return 0, err
	}
	for _, p := range pools {
		due, err := p.hold(ctx, target, cloning, now)
		after, failed = min(cmp.Or(after, due), cmp.Or(due, after)), errors.Join(failed, err)
	}
	return after, failed
}

func keepPrevious(management *kube.Reader, stem string) time.Duration {
	if configMap := kube.ConfigMaps.Get(management, contract.PoolName(stem)); configMap != nil {
		if listed, err := kube.PoolOf(configMap); err == nil {
			return listed.Rollout.KeepPrevious.Duration
		}
	}
	return 0
}

// anyInAPool is false for VMs that Retain has kept after their replicas.
func anyInAPool(management *kube.Reader, vms []string, namespace string) bool {
	return slices.ContainsFunc(vms, func(name string) bool {
		configMap := kube.ConfigMaps.Get(management, name)
		if !kube.IsReplicaConfig(configMap) {
			return false
		}
		spec, err := kube.SpecOf(configMap)
		return err != nil || spec.Target.Namespace == namespace
	})
}

func (p *pool) hold(
	ctx context.Context, target kube.Cluster, cloning map[string]bool, now time.Time,
) (time.Duration, error) {
	images := make([]image, len(p.volumes))
	for i, v := range p.volumes {
		images[i] = image{v.Name, v.Status.Phase == cdiv1.Succeeded, cloning[v.Name], contract.ImageUseOf(v)}
	}
	kept := withServes(images, p.uses)
	due := withRetired(images, kept, p.keepPrevious, now)
	// A successor is held before the image that it follows is let go.
	for _, held := range []bool{true, false} {
		for i, image := range kept {
			unchanged := slices.Equal(image.Serves, images[i].Serves) && image.Retired.Equal(images[i].Retired)
			if image.needed() != held || settled(p.volumes[i], held) && unchanged {
				continue
			}
			if err := kube.Patch(ctx, target, p.volumes[i], func(v *cdiv1.DataVolume) {
				v.Annotations = contract.WithHold(v.Annotations, held)
				contract.SetImageUse(v, image.ImageUse)
			}); err != nil {
				return 0, fmt.Errorf("on %s: %w", image.name, err)
			}
		}
	}
	return due, nil
}
