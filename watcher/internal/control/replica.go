package control

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

const (
	// retryRead is for a read that fails while the watches go on, since no event tells of its end.
	retryRead = 5 * time.Second
	// echo is how long the caches get to show a step. Taking it again would only cost the reads that
	// show it to be done.
	echo = 250 * time.Millisecond
)

// pass is one reconcile of a replica: observe, decide, take one step, report.
// The step's own event brings the next pass.
type pass struct {
	*Controller
	name string
	last lastPass
	seen *observe.Replica
	plan lifecycle.Plan
}

// lastPass is what one pass leaves for the next.
type lastPass struct {
	memory lifecycle.Memory
	// step is the last that was taken, at stepped.
	step    lifecycle.Step
	stepped time.Time
	// phase is the VM's, since entered.
	phase   lifecycle.VMPhase
	entered time.Time
}

func (c *Controller) reconcileReplica(ctx context.Context, name string) (time.Duration, error) {
	p := &pass{Controller: c, name: name}
	if last, ok := c.lastPasses.Load(name); ok {
		p.last = last.(lastPass)
	}
	if err := p.decide(ctx, lifecycle.Cached); err != nil {
		return 0, err
	}
	if wait := echo - time.Since(p.last.stepped); wait > 0 && p.plan.Step == p.last.step {
		return wait, nil
	}
	defer p.remember(ctx)
	if p.seen.Syncing {
		return 0, nil
	}
	var published error
	if publish := p.unpublished(); publish != nil {
		if published = publish(ctx); published == nil || overtaken(published) {
			return 0, published
		}
	}
	acted := p.act(ctx)
	if overtaken(acted) {
		return 0, acted
	}
	err := cmp.Or(published, acted)
	wait, reported := p.report(ctx, err)
	return min(cmp.Or(wait, p.plan.After), cmp.Or(p.plan.After, wait)), cmp.Or(err, reported)
}

// decide observes the replica, and makes the plan.
func (p *pass) decide(ctx context.Context, freshness lifecycle.Freshness) error {
	seen, err := p.Replica(ctx, p.name, freshness)
	if err != nil {
		return err
	}
	if wish, known := p.census.wishOf(p.name); known {
		seen.Facts.Wish = wish
	} else if seen.Spec != nil {
		seen.Facts.Wish = lifecycle.FirstWish(seen.Facts)
	}
	if e := seen.Exporter; e != nil && seen.Facts.Silent() && !p.answers(ctx, e.Status.Endpoint) {
		seen.Facts.Exporter.Outage = lifecycle.Await(contract.ReasonJumpstarterUnreachable,
			"Jumpstarter does not answer at %s; check its controller, or read `kubectl logs --previous deployment/%s`",
			e.Status.Endpoint, p.name)
	}
	faltered := p.seen != nil && seen.Facts.TargetUnreachable && !p.seen.Facts.TargetUnreachable
	p.seen, p.plan = seen, lifecycle.Decide(seen.Facts, p.last.memory, time.Now())
	p.plan.Status.Alarm = cmp.Or(p.plan.Status.Alarm, seen.Alarm())
	if faltered {
		p.plan.After = retryRead
	}
	return nil
}

// act takes the plan's step, once the facts behind it are as fresh as it needs.
func (p *pass) act(ctx context.Context) error {
	if p.plan.Step.Action == "" {
		return nil
	}
	var target targets.Target
	if p.seen.Spec != nil {
		target = targets.Of(p.seen.Spec)
	}
	return p.withSlot(target, func() error {
		for freshness := lifecycle.Cached; freshness < p.plan.Step.Action.Needs(); {
			freshness = p.plan.Step.Action.Needs()
			if err := p.decide(ctx, freshness); err != nil {
				return err
			}
		}
		return p.step(ctx)
	})
}

// remember keeps what the next pass, scaling and the metrics need to know of this one.
func (p *pass) remember(ctx context.Context) {
	member, isMember := p.seen.Member(p.plan.Status, p.plan.Listing)
	if exits := p.plan.Memory.Exits; isMember && exits.End != "" && exits.Last != p.last.memory.Exits.Last {
		log.FromContext(ctx).Info("An exporter has ended", "end", exits.End)
		p.event(ctx, corev1.EventTypeWarning, "ExporterExited", "The exporter has ended with "+exits.End)
	}
	if p.plan.VM != p.last.phase {
		measurePhase(member.Set, p.last.phase, time.Since(p.last.entered), p.plan)
		p.last.phase, p.last.entered = p.plan.VM, time.Now()
	}
	p.last.memory = p.plan.Memory
	p.usage.note(p.name, useOf(p.seen), time.Now())
	member.Wish, member.Outdated = p.seen.Facts.Wish, p.plan.Outdated
	if isMember {
		p.startTarget(targets.Of(p.seen.Spec))
	} else {
		p.census.remove(p.name)
	}
	news := !isMember || p.census.put(member)
	if p.seen.ConfigMap == nil && p.seen.Exporter == nil {
		p.lastPasses.Delete(p.name)
	} else {
		p.lastPasses.Store(p.name, p.last)
	}
	if news {
		p.enqueue(Task{})
	}
}
