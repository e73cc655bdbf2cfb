package control

import (
	"slices"

	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// source is a DataVolume or a PVC that disks are cloned from.
type source struct {
	target targets.Target
	name   string
}

// diskChanged enqueues a disk's users and, if it has come to mean something else as a
// source, the replicas that may clone it.
func (c *Controller) diskChanged(target targets.Target, name string) {
	c.enqueueUsers(target, name)
	key, cached := source{target, name}, c.cachedTarget(target)
	if _, known := c.sources.Load(key); cached == nil || !known && !observe.IsSource(cached, name) {
		return
	}
	state := observe.SourceState(cached, name)
	if last, _ := c.sources.Swap(key, state); last != state {
		c.enqueueCloning()
	}
	c.sources.CompareAndDelete(key, "")
}

// enqueueCloning sorts them, so that a history of the simulation can be repeated.
func (c *Controller) enqueueCloning() {
	var replicas []string
	for replica := range c.cloning.Range {
		replicas = append(replicas, replica.(string))
	}
	slices.Sort(replicas)
	c.enqueueReplicas(replicas)
}
