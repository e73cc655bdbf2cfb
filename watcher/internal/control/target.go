package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// strayLease is how often to look, in the cache, whether the lease of a replica
// that has lost its ConfigMap has ended.
const strayLease = 5 * time.Second

// sweep is one reconcile of the holds in a target that no one replica answers for.
type sweep struct {
	*Controller
	cluster *kube.Cluster
	read    *kube.Reader
	// held says that the target had some hold of this namespace's.
	held  bool
	after time.Duration
}

func (c *Controller) reconcileTarget(ctx context.Context, target observe.Target) (time.Duration, error) {
	inUse := len(kube.ConfigMaps.Find(c.cached(), target.Key())) > 0
	if !inUse && !slices.Contains(listed(kube.ConfigMaps.Get(c.cached(), Name)), target) {
		c.Disconnect(target)
		targetUp.DeleteLabelValues(target.Secret, target.Namespace)
		return 0, nil
	}
	if err := c.setListed(ctx, target, true); err != nil {
		return 0, err
	}
	s := &sweep{Controller: c, cluster: c.Connect(c.cached(), target).Cluster}
	up := s.readable(ctx)
	if targetUp.WithLabelValues(target.Secret, target.Namespace).Set(up); up == 0 {
		return 0, nil
	}
	if err := cmp.Or(s.keepImages(ctx), s.releaseStrays(ctx)); err != nil || inUse || s.held {
		return s.after, err
	}
	return 0, c.setListed(ctx, target, false)
}

func (s *sweep) readable(ctx context.Context) float64 {
	if s.cluster == nil {
		return 0
	}
	s.read = s.cluster.Read(ctx, false)
	kube.VMs.Watch(s.read)
	kube.Volumes.Watch(s.read)
	kube.Services.Watch(s.read)
	if s.read.Err() != nil {
		return 0
	}
	return 1
}

// ours says that an object was rendered for a set of this management namespace.
func (s *sweep) ours(object client.Object) bool {
	return strings.HasPrefix(object.GetAnnotations()[contract.AnnotationPool], contract.Ref(s.Management.Namespace, ""))
}

// stray says that no ConfigMap leads to an object any more.
func (s *sweep) stray(object client.Object) bool {
	configMap := kube.ConfigMaps.Get(s.cached(), object.GetLabels()[contract.LabelReplica])
	if !kube.IsReplicaConfig(configMap) {
		return true
	}
	spec, err := contract.DecodeReplica(configMap.Data)
	return err == nil && spec.Target.Namespace != object.GetNamespace()
}

func (s *sweep) keepImages(ctx context.Context) error {
	uses, cloning := map[string][]lifecycle.ImageUse{}, map[string]bool{}
	for _, vm := range kube.VMs.All(s.read) {
		if pool := vm.Annotations[contract.AnnotationPool]; s.ours(vm) && !s.stray(vm) {
			for _, template := range vm.Spec.DataVolumeTemplates {
				uses[pool] = append(uses[pool], lifecycle.ImageUse{
					Disk: observe.DiskRole(vm.Name, template.Name), Image: observe.ClonedClaim(template.Spec, vm.Namespace),
				})
			}
		}
	}
	volumes := map[string][]*cdiv1.DataVolume{}
	for _, volume := range kube.Volumes.All(s.read) {
		if volume.Status.Phase != cdiv1.Succeeded {
			cloning[observe.ClonedClaim(volume.Spec, volume.Namespace)] = true
		}
		if pool := volume.Annotations[contract.AnnotationPool]; volume.Labels[contract.LabelImage] != "" && s.ours(volume) {
			volumes[pool] = append(volumes[pool], volume)
		}
	}
	var failed error
	for pool, images := range volumes {
		failed = errors.Join(failed, s.keepPoolImages(ctx, images, uses[pool], cloning))
	}
	return failed
}

func (s *sweep) keepPoolImages(ctx context.Context, volumes []*cdiv1.DataVolume, uses []lifecycle.ImageUse, cloning map[string]bool) error {
	images := make([]lifecycle.Image, len(volumes))
	for i, v := range volumes {
		images[i] = lifecycle.Image{Name: v.Name, Imported: v.Status.Phase == cdiv1.Succeeded, Serves: stored.ServesOf(v), Cloning: cloning[v.Name]}
		s.held = s.held || hold.Held(v.Annotations)
	}
	kept := lifecycle.KeepImages(images, uses)
	// A successor is held before the image that it follows is let go.
	for _, held := range []bool{true, false} {
		for i, image := range kept {
			annotations := volumes[i].Annotations
			settled := held && !hold.Exposed(annotations) || !held && !hold.Held(annotations)
			if image.Held != held || settled && slices.Equal(image.Serves, images[i].Serves) {
				continue
			}
			s.held = true
			if err := patch(ctx, s.cluster, volumes[i], func(v *cdiv1.DataVolume) {
				v.Annotations = hold.Set(v.Annotations, held)
				stored.SetServes(v, image.Serves)
			}); err != nil {
				return explain(err, "change the prune hold of image "+image.Name)
			}
		}
	}
	return nil
}

// releaseStrays lifts the holds of replicas whose ConfigMap was pruned before it was held.
func (s *sweep) releaseStrays(ctx context.Context) error {
	var strays []client.Object
	consider := func(object client.Object, _ []string) {
		if !hold.Held(object.GetAnnotations()) || !s.ours(object) {
			return
		}
		s.held = true
		switch leases := kube.Leases.Find(s.cached(), object.GetLabels()[contract.LabelReplica]); {
		case !s.stray(object):
		case slices.ContainsFunc(leases, (*jumpstarter.Lease).Active):
			s.after = strayLease
		default:
			strays = append(strays, object)
		}
	}
	if kube.Secrets.Watched(s.cluster) {
		kube.Secrets.Each(s.read, consider)
	}
	kube.Services.Each(s.read, consider)
	kube.VMs.Each(s.read, consider)
	if len(strays) > 0 {
		s.after = gather
	}
	return setHolds(ctx, s.cluster, strays, false)
}
