package bake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

// poll is how often the console of a running builder is read.
const poll = 10 * time.Second

// Clocks has when each running builder's instance was first seen so. A watcher that restarts begins anew.
type Clocks map[types.UID]time.Time

// builder is one VM, with what has been read of it.
type builder struct {
	kube.Machine
	cluster kube.Cluster
	volumes []*cdiv1.DataVolume
	// image is nil until it has been published.
	image *cdiv1.DataVolume
	facts facts
}

// Tend takes one step for each builder of a management namespace, and deletes the images that nothing
// needs. It returns the next call's clocks, and when to make that call though nothing has changed, or 0.
func Tend(ctx context.Context, target kube.Cluster, namespace string, last Clocks) (Clocks, time.Duration, error) {
	read, clocks := kube.Read(ctx, target, false), Clocks{}
	var failed error
	for _, vm := range kube.VMs.Find(read, kube.KeyBuilders) {
		if !contract.IsOfNamespace(vm, namespace) {
			continue
		}
		b, err := look(ctx, target, vm.Name, false, last)
		if err == nil && decide(b.facts).action != "" {
			if b, err = look(ctx, target, vm.Name, true, last); err == nil {
				err = b.take(ctx, decide(b.facts))
			}
		}
		if b.Instance != nil && b.Instance.IsRunning() && !b.facts.failed {
			clocks[b.Instance.UID] = cmp.Or(last[b.Instance.UID], time.Now())
		}
		failed = errors.Join(failed, err)
	}
	failed = errors.Join(failed, read.Err(), deleteUnneeded(ctx, target, namespace))
	if len(clocks) == 0 {
		return clocks, 0, failed
	}
	return clocks, poll, failed
}

// look returns a builder with nothing to do if that has gone.
func look(ctx context.Context, target kube.Cluster, name string, fresh bool, clocks Clocks) (builder, error) {
	read, b := kube.Read(ctx, target, fresh), builder{cluster: target}
	if b.VM = kube.VMs.Get(read, name); b.VM == nil || b.VM.DeletionTimestamp != nil {
		return b, read.Err()
	}
	b.Instance = kube.Instances.Get(read, name)
	annotations := b.VM.Annotations
	b.facts = facts{
		failed: annotations[contract.AnnotationBakeFailure] != "", reports: annotations[contract.AnnotationBakeReports] == "true",
		finished: b.Finished(), busy: b.On() || b.Instance != nil && !b.Finished(), sourceReady: true,
	}
	if b.image = kube.Volumes.Get(read, annotations[contract.AnnotationBakes]); b.image != nil {
		b.facts.image, b.facts.filled = true, b.image.Status.Phase == cdiv1.Succeeded
		b.facts.unfilled = observe.IsUnfilled(b.image, kube.Claims.Get(read, b.image.Name) != nil)
	}
	for i, template := range b.VM.Spec.DataVolumeTemplates {
		volume, claim := kube.Volumes.Get(read, template.Name), kube.Claims.Get(read, template.Name)
		if volume != nil {
			b.volumes = append(b.volumes, volume)
		}
		b.facts.disks = b.facts.disks || volume != nil || claim != nil
		if i == 0 && volume != nil && claim != nil {
			b.facts.intact = volume.DeletionTimestamp == nil && claim.DeletionTimestamp == nil
		}
		source := kube.Volumes.Get(read.Cached(), kube.ClonedClaim(template.Spec, b.VM.Namespace))
		b.facts.sourceReady = b.facts.sourceReady && (source == nil || source.Status.Phase == cdiv1.Succeeded)
	}
	if read.Err() != nil || b.Instance == nil || b.facts.image || b.facts.failed {
		return b, read.Err()
	}
	// The renderer has written it.
	timeout, _ := time.ParseDuration(annotations[contract.AnnotationBakeTimeout])
	since, runs := clocks[b.Instance.UID]
	b.facts.overdue = runs && time.Since(since) > timeout
	b.facts.poweredOff = b.Instance.Status.Phase == kubevirtv1.Succeeded
	var err error
	b.facts.console, err = target.Console(ctx, b.Instance)
	if b.facts.evicted = errors.Is(err, kube.ErrNoPod); b.facts.evicted || !b.facts.finished {
		// The timeout holds for a guest whose console cannot be read, too.
		return b, nil
	}
	return b, err
}

func (b builder) take(ctx context.Context, next step) (err error) {
	switch next.action {
	case "":
		return nil
	case start:
		err = b.Start(ctx, b.cluster, func() error { return nil })
	case publish:
		err = b.cluster.Client().Create(ctx, b.newImage())
	case discard:
		err = kube.DeleteUnchanged(ctx, b.cluster, b.image, metav1.DeletePropagationBackground)
	case fail:
		console, _, _ := strings.Cut(b.facts.console, contract.BakeFailed)
		why := fmt.Sprintf("%s; its console ends: %s", next.why, strings.Join(observe.LastLines(console, 10), " | "))
		err = kube.Patch(ctx, b.cluster, b.VM, func(vm *kubevirtv1.VirtualMachine) {
			contract.Annotate(vm, contract.AnnotationBakeFailure, why)
		})
	case wipe:
		err = b.wipe(ctx)
	}
	if err == nil {
		log.FromContext(ctx).Info("Acted", "action", next.action, "object", b.VM.Name)
	}
	return err
}

func (b builder) wipe(ctx context.Context) error {
	if b.On() || b.Finished() {
		return b.Stop(ctx, b.cluster)
	}
	for _, volume := range b.volumes {
		if b.Instance == nil && volume.DeletionTimestamp == nil && metav1.IsControlledBy(volume, b.VM) {
			return kube.Delete(ctx, b.cluster, volume, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
	}
	return nil
}
