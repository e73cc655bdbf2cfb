package control

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// scaleBatch bounds the writes made on one view of the pool.
const scaleBatch = 100

// scale writes on each Exporter whether it should be awake.
func (c *Controller) scale(ctx context.Context) (time.Duration, error) {
	read := c.cached()
	members, waiting := c.census.Members(read), observe.Demands(read)
	if read.Err() != nil {
		c.census.Forget()
		return 0, read.Err()
	}
	c.meter.measurePools(members, waiting)
	c.meter.measureWaits(kube.Leases.Find(read, kube.KeyActive), *c.watchedSince.Load())
	changes, after := lifecycle.Scale(members, waiting, time.Now())
	var writes errgroup.Group
	writes.SetLimit(max(c.WishesAtOnce, 1))
	// Each write's event brings another pass, which goes on with the rest.
	for _, change := range changes[:min(len(changes), scaleBatch)] {
		writes.Go(func() error { return c.wish(ctx, change) })
	}
	return after, writes.Wait()
}

func (c *Controller) wish(ctx context.Context, change lifecycle.Change) error {
	member, exporter := change.Member, kube.Exporters.Get(c.cached(), change.Member.Name)
	if exporter == nil || stored.WishOf(exporter) != member.Wish || stored.StatusOf(exporter) != member.Status {
		return nil // its event is on the way
	}
	err := kube.Patch(ctx, c.Management, exporter, func(e *jumpstarter.Exporter) { stored.SetWish(e, change.Wish) })
	if err == nil && change.Wish.Awake != member.Wish.Awake {
		log.FromContext(ctx).Info("Scaled", "replica", member.Name, "awake", change.Wish.Awake)
	}
	return explain(err, "wake or rest Exporter "+member.Name)
}
