package control

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/stored"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

const retryRead = 5 * time.Second

// pass is one reconcile of a replica: observe, decide, take one step, report.
// The step's own event brings the next pass.
type pass struct {
	*Controller
	name      string
	freshness lifecycle.Freshness
	seen      *observe.Replica
	plan      lifecycle.Plan
	// queueRefusal is why the watcher may not close the queue. It then goes on without.
	queueRefusal error
}

func (c *Controller) reconcileReplica(ctx context.Context, name string) (time.Duration, error) {
	p := &pass{Controller: c, name: name}
	// Before it reads, so that no change falls between the two.
	c.cloning.Store(name, true)
	if err := p.observe(ctx, lifecycle.Cached); err != nil {
		return 0, err
	}
	if !p.seen.Facts.HeedsSources() {
		c.cloning.Delete(name)
	}
	if wait := p.awaitOwnStep(); wait > 0 {
		return wait, nil
	}
	var published error
	if p.seen.Config.Differs(p.seen.Published) {
		if published = p.publish(ctx); published == nil || overtaken(published) {
			return 0, published
		}
	}
	acted := p.act(ctx)
	if overtaken(acted) {
		return 0, acted
	}
	err := cmp.Or(published, acted)
	if refused(err) {
		p.plan.State, p.plan.Reason, p.plan.Cause = contract.StateFailed, lifecycle.ReasonWatcherRefused, err.Error()
	}
	wait, reported := p.report(ctx)
	return p.plan.Within(wait).After, cmp.Or(err, reported)
}

// taken is a replica's last step.
type taken struct {
	step lifecycle.Step
	at   time.Time
}

// awaitOwnStep gives the caches a moment to show a step, when another change has come
// first. Taking it again would only cost the reads that show it to be done.
func (p *pass) awaitOwnStep() time.Duration {
	const moment = 250 * time.Millisecond
	if last, ok := p.lastSteps.Load(p.name); ok && last.(taken).step == p.plan.Step {
		return moment - time.Since(last.(taken).at)
	}
	p.lastSteps.Delete(p.name)
	return 0
}

func (p *pass) observe(ctx context.Context, freshness lifecycle.Freshness) error {
	seen, err := p.Replica(ctx, p.name, freshness)
	if err != nil {
		return err
	}
	// A read can fail while the watches go on, and then no event tells of its end.
	faltered := p.seen != nil && seen.Facts.TargetUnreachable && !p.seen.Facts.TargetUnreachable
	p.seen, p.freshness = seen, freshness
	if p.decide(ctx); faltered {
		p.plan.After = retryRead
	}
	return nil
}

func (p *pass) decide(ctx context.Context) {
	facts := p.seen.Facts
	facts.WatchedSince = *p.watchedSince.Load()
	facts.Exporter.QueueOpen = facts.Exporter.QueueOpen && p.queueRefusal == nil
	facts.Exporter.Outage = func() lifecycle.Problem {
		if e := p.seen.Exporter; e != nil && e.Status.Endpoint != "" && !p.answers(ctx, e.Status.Endpoint) {
			return lifecycle.Await(lifecycle.ReasonJumpstarterUnreachable,
				"Jumpstarter does not answer at %s; check its controller, or read `kubectl logs --previous deployment/%s`",
				e.Status.Endpoint, p.name)
		}
		return lifecycle.Problem{}
	}
	p.plan = lifecycle.Decide(facts, time.Now())
}

// act takes the plan's step, once the facts behind it are as fresh as it needs.
func (p *pass) act(ctx context.Context) error {
	if !p.plan.Step.Action.WaitsForTarget() || p.seen.Spec == nil {
		return p.confirmAndStep(ctx)
	}
	return p.withSlot(targets.Of(p.seen.Spec), func() error { return p.confirmAndStep(ctx) })
}

func (p *pass) confirmAndStep(ctx context.Context) error {
	for !p.freshness.Has(p.plan.Needs) {
		if err := p.observe(ctx, p.freshness|p.plan.Needs); err != nil {
			return err
		}
	}
	err := p.step(ctx)
	if p.plan.Step.Action == lifecycle.CloseQueue && refused(err) {
		p.queueRefusal = err
		p.decide(ctx)
		return p.confirmAndStep(ctx)
	}
	return err
}

func (p *pass) publish(ctx context.Context) error {
	config := p.seen.Config.Secret
	var err error
	if p.seen.Published == nil {
		err = p.Management.Client().Create(ctx, config.DeepCopy())
	} else {
		err = kube.Patch(ctx, p.Management, p.seen.Published, func(s *corev1.Secret) {
			config := config.DeepCopy()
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
