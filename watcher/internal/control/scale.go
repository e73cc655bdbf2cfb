package control

import (
	"cmp"
	"context"
	"slices"
	"time"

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
	members, exporters := observe.Members(read)
	waiting := observe.Demands(read)
	if read.Err() != nil {
		return 0, read.Err()
	}
	c.meter.measurePools(members, waiting)
	c.meter.measureWaits(kube.Leases.Find(read, kube.KeyActive), *c.watchedSince.Load())

	changes, after := lifecycle.Scale(members, waiting, time.Now())
	members = slices.DeleteFunc(members, func(m lifecycle.Member) bool { _, changed := changes[m.Name]; return !changed })
	var failed error
	// Each write's event brings another pass, which goes on with the rest.
	for _, member := range members[:min(len(members), scaleBatch)] {
		failed = cmp.Or(failed, c.wish(ctx, exporters[member.Name], changes[member.Name]))
	}
	return after, failed
}

func (c *Controller) wish(ctx context.Context, exporter *jumpstarter.Exporter, wish lifecycle.Wish) error {
	err := kube.Patch(ctx, c.Management, exporter, func(e *jumpstarter.Exporter) { stored.SetWish(e, wish) })
	if err == nil && wish.Awake != stored.WishOf(exporter).Awake {
		log.FromContext(ctx).Info("Scaled", "replica", exporter.Name, "awake", wish.Awake)
	}
	return explain(err, "wake or rest Exporter "+exporter.Name)
}
