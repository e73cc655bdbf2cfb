package control

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

type scalingMemory struct {
	waits lifecycle.Waits
	// active are the leases that had an exporter. It is nil before the first run.
	active map[types.UID]bool
}

// scale tells each replica whether it should be awake.
func (c *Controller) scale(ctx context.Context) (time.Duration, error) {
	c.scaled.Store(new(time.Now()))
	read := c.cached(ctx)
	c.findTargets(read)
	if c.scaling.active == nil && slices.ContainsFunc(kube.ConfigMaps.Names(read, kube.KeyReplicas), c.unseen) {
		// It would wake replicas in place of those that it does not know yet. Their passes bring it back.
		return 0, nil
	}
	// Both come straight from the cache, so that no lease is in neither.
	members, demands, active := c.census.all(), observe.Demands(read), kube.Leases.Find(read, kube.KeyActive)
	if read.Err() != nil {
		return 0, read.Err()
	}
	c.noteLeases(members, active)
	scaling := lifecycle.Scale(members, demands, c.scaling.waits, time.Now())
	c.scaling.waits = scaling.Waits
	for i, wish := range scaling.Wishes {
		member := &members[i]
		if wish != member.Wish {
			c.census.setWish(member.Name, wish)
			c.enqueue(Task{Replica: member.Name})
			// A replica's rank depends on its wish.
			c.enqueue(Task{})
		}
		if wish.Awake != member.Wish.Awake {
			log.FromContext(ctx).Info("Scaled", "replica", member.Name, "awake", wish.Awake)
		}
	}
	return scaling.After, nil
}

func (c *Controller) unseen(replica string) bool {
	_, seen := c.lastPasses.Load(replica)
	return !seen
}

// noteLeases says which members are leased, and measures the wait of each lease that is new.
func (c *Controller) noteLeases(members []lifecycle.Member, active []*jumpstarter.Lease) {
	leases, known := map[string]*jumpstarter.Lease{}, c.scaling.active
	c.scaling.active = map[types.UID]bool{}
	for _, lease := range active {
		leases[lease.Status.ExporterRef.Name], c.scaling.active[lease.UID] = lease, true
	}
	for i := range members {
		lease := leases[members[i].Name]
		members[i].Leased = lease != nil
		if lease != nil && known != nil && !known[lease.UID] {
			leaseWait.WithLabelValues(members[i].Set).
				Observe(max(lease.Status.BeginTime.Sub(lease.Requested()).Seconds(), 0))
		}
	}
}
