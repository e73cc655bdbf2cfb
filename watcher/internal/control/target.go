package control

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// reconcileTarget tends a target's images, and keeps it connected for as long as
// it has a replica or a hold.
func (c *Controller) reconcileTarget(ctx context.Context, target targets.Target) error {
	inUse := len(kube.ConfigMaps.Find(c.cached(), target.Key())) > 0
	if !inUse && !slices.Contains(hold.Listed(c.cached()), target) {
		c.Targets.Disconnect(target)
		targetUp.DeleteLabelValues(target.Secret, target.Namespace)
		return nil
	}
	if err := c.setListed(ctx, target, true); err != nil {
		return err
	}
	cluster, up := c.Targets.Connect(c.cached(), target).Cluster, targetUp.WithLabelValues(target.Secret, target.Namespace)
	if readable := cluster != nil && kube.Read(ctx, cluster, false).Open(kube.VMs.Kind, kube.Volumes.Kind, kube.Services.Kind).Err() == nil; !readable {
		up.Set(0)
		return nil
	}
	up.Set(1)
	if err := hold.Images(ctx, c.Management, cluster); err != nil {
		return explain(err, "change the hold of an image")
	}
	if inUse {
		return nil
	}
	read, held := kube.Read(ctx, cluster, false), false
	hold.Each(read, c.Management.Namespace(), func(client.Object, []string) { held = true })
	return c.setListed(ctx, target, held || read.Err() != nil)
}

func (c *Controller) setListed(ctx context.Context, target targets.Target, wanted bool) error {
	return explain(hold.SetListed(ctx, c.Management, target, wanted), "write ConfigMap "+hold.Ledger)
}
