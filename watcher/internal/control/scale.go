package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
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
	members, exporters := membersOf(read)
	waiting := demandsOf(read)
	if read.Err() != nil {
		return 0, read.Err()
	}
	c.measure(members, len(waiting))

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

func membersOf(read *kube.Reader) (members []lifecycle.Member, exporters map[string]*jumpstarter.Exporter) {
	exporters, leased := map[string]*jumpstarter.Exporter{}, map[string]bool{}
	for _, exporter := range kube.Exporters.All(read) {
		exporters[exporter.Name] = exporter
	}
	for _, lease := range kube.Leases.Find(read, kube.KeyActive) {
		leased[lease.Status.ExporterRef.Name] = true
	}
	for _, configMap := range kube.ConfigMaps.Find(read, kube.KeyReplicas) {
		spec, err := kube.SpecOf(configMap)
		exporter := exporters[configMap.Name]
		if err != nil || exporter == nil || exporter.Labels[contract.LabelReplica] != configMap.Name {
			continue
		}
		pool, listing := observe.PoolOf(read, spec)
		members = append(members, lifecycle.Member{
			Name: exporter.Name, Set: spec.Set, Index: spec.Index, Scaling: spec.Scaling, Labels: exporter.Labels,
			Pool: pool, Listing: listing, Quarantined: spec.Quarantined, Leased: leased[exporter.Name],
			Disabled: exporter.Spec.Enabled != nil && !*exporter.Spec.Enabled,
			Status:   stored.StatusOf(exporter), Wish: stored.WishOf(exporter),
		})
	}
	return members, exporters
}

func demandsOf(read *kube.Reader) (waiting []lifecycle.Demand) {
	for _, lease := range kube.Leases.Find(read, kube.KeyWaiting) {
		// Jumpstarter cannot serve a lease whose selector is invalid either.
		if selector, err := metav1.LabelSelectorAsSelector(&lease.Spec.Selector); err == nil {
			waiting = append(waiting, lifecycle.Demand{
				Exporter: lease.Spec.ExporterRef.Name, AllowDisabled: lease.Spec.AllowDisabled,
				Selector: selector, Since: lease.CreationTimestamp.Time,
			})
		}
	}
	return waiting
}

// measure sets the gauges, and removes the series of states that have been left.
func (c *Controller) measure(members []lifecycle.Member, waiting int) {
	waitingLeases.Set(float64(waiting))
	current := map[[3]string]bool{}
	for _, m := range members {
		series := [3]string{m.Set, m.Name, string(cmp.Or(m.State, contract.StateWaiting))}
		current[series] = true
		replicaState.WithLabelValues(series[:]...).Set(1)
	}
	for series := range c.measured {
		if !current[series] {
			replicaState.DeleteLabelValues(series[:]...)
		}
	}
	c.measured = current
}
