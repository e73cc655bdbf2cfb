package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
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
	// retired is when it stopped serving the disks in served, while it is kept for a revert.
	retired time.Time
	served  []string
}

// use is a disk, such as "root", that some VM's template clones from an image.
type use struct{ disk, image string }

// needed says whether to hold an image. That is for as long as it is in use, because
// Argo CD prunes it in the very sync that brings its successor, long before that has imported.
func (i image) needed() bool { return len(i.serves)+len(i.served) > 0 || i.imported && i.cloning }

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

// withRetired keeps, for a while, the image that each disk had last. It returns when
// the first of those is due to go, or 0.
func withRetired(before, after []image, keep time.Duration, now time.Time) (due time.Duration) {
	for i := range after {
		if len(after[i].serves) == 0 && len(before[i].serves) > 0 {
			after[i].retired, after[i].served = now, before[i].serves
		}
	}
	for i, kept := range after {
		superseded := slices.ContainsFunc(after, func(other image) bool {
			return other.retired.After(kept.retired) && slices.Equal(other.served, kept.served)
		})
		if left := kept.retired.Add(keep).Sub(now); left <= 0 || superseded || len(kept.serves) > 0 {
			after[i].retired, after[i].served = time.Time{}, nil
		} else {
			due = min(cmp.Or(due, left), left)
		}
	}
	return due
}

// pool is what decides about one set's images.
type pool struct {
	volumes      []*cdiv1.DataVolume
	uses         []use
	keepPrevious time.Duration
}

// Images is what one target's VMs clone.
type Images struct{ kube.Digest[cloner] }

// cloner is a VM in a pool.
type cloner struct {
	pool string
	uses []use
}

// Hold holds the images that a management namespace needs, and releases the others.
// It returns when to do so again though nothing has changed, or 0.
func (i *Images) Hold(
	ctx context.Context, management, target kube.Cluster, now time.Time,
) (after time.Duration, failed error) {
	read, replicas := kube.Read(ctx, target, false), kube.Read(ctx, management, false)
	cloning, pools := map[string]bool{}, map[string]*pool{}
	for _, volume := range kube.Volumes.Find(read, kube.KeyImages) {
		if name := volume.Annotations[contract.AnnotationPool]; ours(volume, management.Namespace()) {
			cloning[volume.Name] = kube.Volumes.Any(read, kube.KeyClones(volume.Name)) != nil
			pools[name] = cmp.Or(pools[name],
				&pool{keepPrevious: keepPrevious(replicas, volume.Labels[contract.LabelSet])})
			pools[name].volumes = append(pools[name].volumes, volume)
		}
	}
	for _, vm := range i.cloners(read, replicas) {
		for _, use := range vm.uses {
			if p := pools[vm.pool]; p != nil && !slices.Contains(p.uses, use) {
				p.uses = append(p.uses, use)
			}
		}
	}
	if err := errors.Join(read.Err(), replicas.Err()); err != nil {
		i.Forget()
		return 0, err
	}
	for _, p := range pools {
		due, err := p.hold(ctx, target, cloning, now)
		after, failed = min(cmp.Or(after, due), cmp.Or(due, after)), errors.Join(failed, err)
	}
	return after, failed
}

func (i *Images) cloners(target, management *kube.Reader) []cloner {
	return i.Values(func() []string { return kube.Names(kube.VMs.All(target)) }, func(name string) (cloner, bool) {
		vm := kube.VMs.Get(target, name)
		if vm == nil || !inAPool(management, name, vm.Namespace) {
			return cloner{}, false
		}
		return cloner{vm.Annotations[contract.AnnotationPool], usesOf(vm)}, true
	})
}

func usesOf(vm *kubevirtv1.VirtualMachine) (uses []use) {
	for _, template := range vm.Spec.DataVolumeTemplates {
		disk := kube.DiskRole(vm.Name, template.Name)
		if vm.Annotations[contract.AnnotationOwnImage] != "" {
			// So that the other replicas never fall back on it.
			disk = "own:" + disk
		}
		uses = append(uses, use{disk, kube.ClonedClaim(template.Spec, vm.Namespace)})
	}
	return uses
}

func keepPrevious(management *kube.Reader, stem string) time.Duration {
	if configMap := kube.ConfigMaps.Get(management, contract.PoolName(stem)); configMap != nil {
		if listed, err := kube.RosterOf(configMap); err == nil {
			return listed.Rollout.KeepPrevious.Duration
		}
	}
	return 0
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

func (p *pool) hold(
	ctx context.Context, target kube.Cluster, cloning map[string]bool, now time.Time,
) (time.Duration, error) {
	images := make([]image, len(p.volumes))
	for i, v := range p.volumes {
		images[i] = image{
			name:     v.Name,
			imported: v.Status.Phase == cdiv1.Succeeded,
			serves:   stored.ServesOf(v),
			cloning:  cloning[v.Name],
		}
		images[i].retired, images[i].served = stored.RetiredOf(v)
	}
	kept := withServes(images, p.uses)
	due := withRetired(images, kept, p.keepPrevious, now)
	// A successor is held before the image that it follows is let go.
	for _, held := range []bool{true, false} {
		for i, image := range kept {
			unchanged := slices.Equal(image.serves, images[i].serves) && image.retired.Equal(images[i].retired)
			if image.needed() != held || settled(p.volumes[i], held) && unchanged {
				continue
			}
			if err := kube.Patch(ctx, target, p.volumes[i], func(v *cdiv1.DataVolume) {
				v.Annotations = Set(v.Annotations, held)
				stored.SetServes(v, image.serves)
				stored.SetRetired(v, image.retired, image.served)
			}); err != nil {
				return 0, fmt.Errorf("on %s: %w", image.name, err)
			}
		}
	}
	return due, nil
}
