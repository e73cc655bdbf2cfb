package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

const (
	// scaleBatch bounds the writes made on one view of the pool.
	scaleBatch   = 100
	scaleWriters = 8
)

// scale writes on each Exporter whether it should be awake.
func (c *Controller) scale(ctx context.Context) (time.Duration, error) {
	members, exporters := c.members()
	waiting := c.demands()
	c.measure(members, len(waiting))

	changes, after := lifecycle.Scale(members, waiting, time.Now())
	members = slices.DeleteFunc(members, func(m lifecycle.Member) bool { _, changed := changes[m.Name]; return !changed })
	var writes errgroup.Group
	writes.SetLimit(scaleWriters)
	// Each write's event brings another pass, which goes on with the rest.
	for _, member := range members[:min(len(members), scaleBatch)] {
		writes.Go(func() error { return c.wish(ctx, exporters[member.Name], changes[member.Name]) })
	}
	return after, writes.Wait()
}

// wish needs no lock against other writes, since only scaling writes a wish.
func (c *Controller) wish(ctx context.Context, exporter *jumpstarter.Exporter, wish lifecycle.Wish) error {
	wished := exporter.DeepCopyObject().(*jumpstarter.Exporter)
	stored.SetWish(wished, wish)
	err := c.Management.Client.Patch(ctx, wished, client.MergeFrom(exporter))
	if err == nil && wish.Awake != stored.WishOf(exporter).Awake {
		log.FromContext(ctx).Info("Scaled", "replica", exporter.Name, "awake", wish.Awake)
	}
	return explain(err, "wake or rest Exporter "+exporter.Name)
}

func (c *Controller) members() (members []lifecycle.Member, exporters map[string]*jumpstarter.Exporter) {
	exporters = map[string]*jumpstarter.Exporter{}
	for _, configMap := range kube.ConfigMaps.Find(c.cached(), kube.KeyReplicas) {
		spec, err := contract.DecodeReplica(configMap.Data)
		exporter := kube.Exporters.Get(c.cached(), configMap.Name)
		if err != nil || exporter == nil || exporter.Labels[contract.LabelReplica] != configMap.Name {
			continue
		}
		status := stored.StatusOf(exporter)
		exporters[exporter.Name] = exporter
		members = append(members, lifecycle.Member{
			Name: exporter.Name, Set: spec.Set, Index: spec.Index, Scaling: spec.Scaling, Labels: exporter.Labels,
			Disabled:    exporter.Spec.Enabled != nil && !*exporter.Spec.Enabled,
			Quarantined: spec.Quarantined,
			Leased:      slices.ContainsFunc(kube.Leases.Find(c.cached(), exporter.Name), (*jumpstarter.Lease).Active),
			State:       status.State, Since: status.Since, Wish: stored.WishOf(exporter),
		})
	}
	return members, exporters
}

func (c *Controller) demands() (waiting []lifecycle.Demand) {
	for _, lease := range kube.Leases.Find(c.cached(), kube.KeyWaiting) {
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
