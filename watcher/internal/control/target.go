package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// reconcileTarget tends a target's images, and keeps it connected for as long as
// it has a replica or a hold.
func (c *Controller) reconcileTarget(ctx context.Context, target targets.Target) (time.Duration, error) {
	replica := kube.ConfigMaps.Any(c.cached(), target.Key())
	inUse := replica != nil
	if !inUse && !slices.Contains(hold.Listed(c.cached()), target) {
		c.Targets.Disconnect(target)
		c.images.Delete(target)
		forgetTarget(target)
		return 0, nil
	}
	if err := c.setListed(ctx, target, true); err != nil {
		return 0, err
	}
	connection := c.Targets.Connect(c.cached(), target)
	cluster, up := connection.Cluster, targetUp.WithLabelValues(target.Secret, target.Namespace)
	readable := cluster != nil &&
		kube.Read(ctx, cluster, false).Open(kube.VMs.Kind, kube.Volumes.Kind, kube.Services.Kind).Err() == nil
	if !readable {
		up.Set(0)
		return 0, nil
	}
	up.Set(1)
	c.measureImports(target, kube.Read(ctx, cluster, false))
	images, _ := c.images.LoadOrStore(target, &hold.Images{})
	after, err := images.(*hold.Images).Hold(ctx, c.Management, cluster, time.Now())
	if err != nil {
		return 0, explain(err, "change the hold of an image")
	}
	if inUse {
		if c.Targets.TryDrivers(ctx, connection, target, replica.Name) {
			c.enqueueFound(target.Key())
		}
		driversRefused.WithLabelValues(target.Secret, target.Namespace).Set(oneIf(connection.Refusal() != ""))
		return min(cmp.Or(after, targets.TryEvery), targets.TryEvery), nil
	}
	read, held := kube.Read(ctx, cluster, false), false
	hold.Each(read, c.Management.Namespace(), func(client.Object, []string) { held = true })
	return after, c.setListed(ctx, target, held || read.Err() != nil)
}

func (c *Controller) setListed(ctx context.Context, target targets.Target, wanted bool) error {
	return explain(hold.SetListed(ctx, c.Management, target, wanted), "write ConfigMap "+hold.Ledger)
}
