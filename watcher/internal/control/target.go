package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/bake"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// findTargets starts the task of each target that may have holds. A replica's pass starts that of its own.
func (c *Controller) findTargets(read *kube.Reader) {
	for _, target := range hold.Listed(read) {
		c.startTarget(target)
	}
}

func (c *Controller) startTarget(target targets.Target) {
	if _, started := c.targets.LoadOrStore(target, true); !started {
		c.enqueue(Task{Target: target})
	}
}

// reconcileTarget tends a target's images, builders and NetworkPolicies, and keeps it connected for as long as
// it has a replica or a hold.
func (c *Controller) reconcileTarget(ctx context.Context, target targets.Target) (time.Duration, error) {
	replica := kube.ConfigMaps.Any(c.cached(ctx), target.Key())
	inUse := replica != nil
	if !inUse && !slices.Contains(hold.Listed(c.cached(ctx)), target) {
		c.targets.Delete(target)
		c.bakes.Delete(target)
		c.Targets.Disconnect(target)
		forgetTarget(target)
		return 0, nil
	}
	if err := c.setListed(ctx, target, true); err != nil {
		return 0, err
	}
	connection := c.Targets.Connect(c.cached(ctx), target)
	cluster, up := connection.Cluster, targetUp.WithLabelValues(target.Secret, target.Namespace)
	essential := []*kube.Kind{
		kube.VMs.Kind, kube.Locks.Kind, kube.Volumes.Kind, kube.Services.Kind, kube.NetworkPolicies.Kind,
	}
	readable := cluster != nil && kube.Read(ctx, cluster, false).Open(essential...).Err() == nil
	if !readable {
		up.Set(0)
		return 0, nil
	}
	up.Set(1)
	c.measureImports(target, kube.Read(ctx, cluster, false))
	after, err := hold.Images(ctx, c.Management, cluster, time.Now())
	if err != nil {
		return 0, explain(err, "change the hold of an image")
	}
	if err := hold.NetworkPolicies(ctx, c.Management, cluster); err != nil {
		return 0, explain(err, "change the hold of a NetworkPolicy")
	}
	// It comes after the holds, which are what keeps a baked image.
	poll, err := c.tendBuilders(ctx, target, cluster)
	if err != nil {
		return 0, explain(err, "bake an image")
	}
	if after = min(cmp.Or(after, poll), cmp.Or(poll, after)); inUse {
		if c.Targets.TryDrivers(ctx, connection, target, replica.Name) {
			c.healthChanged()
		}
		driversRefused.WithLabelValues(target.Secret, target.Namespace).Set(oneIf(connection.Refusal() != ""))
		return min(cmp.Or(after, targets.TryEvery), targets.TryEvery), nil
	}
	read := kube.Read(ctx, cluster, false)
	held := hold.Any(read, c.Management.Namespace()) || bake.MayHaveImages(ctx, cluster, c.Management.Namespace())
	return after, c.setListed(ctx, target, held || read.Err() != nil)
}

func (c *Controller) tendBuilders(
	ctx context.Context, target targets.Target, cluster kube.Cluster,
) (time.Duration, error) {
	last, _ := c.bakes.LoadOrStore(target, bake.Clocks{})
	clocks, poll, err := bake.Tend(ctx, cluster, c.Management.Namespace(), last.(bake.Clocks))
	c.bakes.Store(target, clocks)
	return poll, err
}

func (c *Controller) setListed(ctx context.Context, target targets.Target, wanted bool) error {
	return explain(hold.SetListed(ctx, c.Management, target, wanted), "write ConfigMap "+contract.LedgerName)
}
