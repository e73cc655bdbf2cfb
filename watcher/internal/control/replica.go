package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

const retryRead = 5 * time.Second

// pass is one reconcile of a replica.
type pass struct {
	*Controller
	seen *observe.Replica
	plan lifecycle.Plan
}

func (c *Controller) reconcileReplica(ctx context.Context, name string) (time.Duration, error) {
	p := &pass{Controller: c}
	if err := p.decide(ctx, name, false); err != nil {
		return 0, err
	}
	var published error
	if p.seen.Stale() {
		// The Secret's own event brings the next pass.
		if published = p.publish(ctx); published == nil || overtaken(published) {
			return 0, published
		}
	}
	held := p.holdManagement(ctx)
	applied := p.act(ctx)
	if overtaken(applied) {
		return 0, applied
	}
	err := cmp.Or(published, applied, held)
	if refused(err) {
		p.plan.State, p.plan.Cause = contract.StateFailed, err.Error()
	}
	return p.plan.After, cmp.Or(err, p.report(ctx))
}

func (p *pass) decide(ctx context.Context, name string, live bool) error {
	seen, err := p.Replica(ctx, name, live)
	if err != nil {
		return err
	}
	// A read can fail while the watches go on, and then no event tells of its end.
	faltered := live && seen.Facts.Blind && !p.seen.Facts.Blind
	if p.seen, p.plan = seen, lifecycle.Decide(seen.Facts, time.Now()); faltered {
		p.plan.After = retryRead
	}
	return nil
}

// act does all of a plan that may have to wait for the target.
func (p *pass) act(ctx context.Context) error {
	if !p.plan.Confirm && !p.plan.Hold {
		return p.step(ctx)
	}
	var target observe.Target
	if p.seen.Spec != nil {
		target = observe.TargetOf(p.seen.Spec)
	}
	return p.withSlot(target, func() error {
		held := p.holdTarget(ctx)
		if p.plan.Confirm {
			if err := p.decide(ctx, p.seen.Facts.Name, true); err != nil {
				return err
			}
		}
		if done, err := p.unregister(ctx); done {
			return err
		}
		if p.plan.Release {
			// Both may write to the VM, so the step waits for the next pass.
			if held = p.release(ctx); held == nil {
				return nil
			}
		}
		return cmp.Or(p.step(ctx), held)
	})
}

// unregister is done unless there was nothing to do, or the watcher may not.
func (p *pass) unregister(ctx context.Context) (done bool, err error) {
	if !p.plan.Unregister {
		return false, nil
	}
	cleared := p.seen.Exporter.DeepCopyObject().(*jumpstarter.Exporter)
	cleared.Status.Devices = nil
	err = p.Management.Client.Status().Patch(ctx, cleared, client.MergeFromWithOptions(p.seen.Exporter, client.MergeFromWithOptimisticLock{}))
	if err = explain(err, "patch exporters/status"); refused(err) {
		p.seen.Warnings = append(p.seen.Warnings, err.Error())
		return false, nil
	}
	return true, err
}

func (p *pass) publish(ctx context.Context) error {
	config := p.seen.Config
	var err error
	if p.seen.Published == nil {
		err = p.Management.Client.Create(ctx, config.DeepCopy())
	} else {
		err = patch(ctx, p.Management, p.seen.Published, func(s *corev1.Secret) {
			s.Data, s.OwnerReferences = config.Data, config.OwnerReferences
			stored.Set(s, stored.Node, config.Annotations[stored.Node])
		})
	}
	if err == nil {
		p.count(ctx, "PublishConfig", config.Name)
		p.event(ctx, corev1.EventTypeNormal, "ConfigPublished", "Wrote Secret "+config.Name)
	}
	return explain(err, "write Secret "+config.Name)
}

func (p *pass) holdManagement(ctx context.Context) error {
	if !p.plan.Hold {
		return nil
	}
	management, _ := p.seen.Holdable()
	return setHolds(ctx, p.Management, management, true)
}

func (p *pass) holdTarget(ctx context.Context) error {
	if _, target := p.seen.Holdable(); p.plan.Hold && len(target) > 0 {
		return setHolds(ctx, p.seen.Target.Cluster, target, true)
	}
	return nil
}

// release lifts the holds in the reverse of the order that they are placed in.
func (p *pass) release(ctx context.Context) error {
	management, target := p.seen.Holdable()
	if len(target) > 0 {
		if err := setHolds(ctx, p.seen.Target.Cluster, target, false); err != nil {
			return err
		}
	}
	slices.Reverse(management)
	return setHolds(ctx, p.Management, management, false)
}

func setHolds(ctx context.Context, cluster *kube.Cluster, objects []client.Object, held bool) error {
	for _, object := range objects {
		if annotations := object.GetAnnotations(); held && !hold.Exposed(annotations) || !held && !hold.Held(annotations) {
			continue
		}
		err := patch(ctx, cluster, object, func(o client.Object) { o.SetAnnotations(hold.Set(o.GetAnnotations(), held)) })
		if err != nil {
			return explain(err, "change the prune hold of "+object.GetName())
		}
		log.FromContext(ctx).V(1).Info("Changed a hold", "object", fmt.Sprintf("%T %s", object, object.GetName()), "held", held)
	}
	return nil
}

// refused says that an API server will give the same answer next time.
func refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// explain says what the watcher was doing, and where to look if it was refused.
func explain(err error, doing string) error {
	switch {
	case err == nil:
		return nil
	case refused(err) && strings.Contains(err.Error(), `webhook "datavolume-`):
		return fmt.Errorf("the watcher cannot %s: %w; correct the disk's source or storage in Git", doing, err)
	case refused(err):
		return fmt.Errorf("the watcher cannot %s: %w; check its roles, and the cluster's quotas and admission policies", doing, err)
	}
	return fmt.Errorf("the watcher cannot %s: %w", doing, err)
}
