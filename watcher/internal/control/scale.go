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
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// scaleBatch bounds the writes made on one view of the pool.
const scaleBatch = 100

// scale writes on each Exporter whether it should be awake.
func (c *Controller) scale(ctx context.Context) (time.Duration, error) {
	members, exporters := c.members()
	waiting := c.demands()
	c.measure(members, len(waiting))

	changes, after := lifecycle.Scale(members, waiting, time.Now())
	var failed error
	written := 0
	for _, member := range members {
		wish, changed := changes[member.Name]
		if !changed {
			continue
		}
		if written++; written > scaleBatch {
			return gather, failed
		}
		err := patch(ctx, c.Management, exporters[member.Name], func(e *jumpstarter.Exporter) { stored.SetWish(e, wish) })
		if failed = cmp.Or(failed, err); err == nil && wish.Awake != member.Wish.Awake {
			log.FromContext(ctx).Info("Scaled", "replica", member.Name, "awake", wish.Awake)
		}
	}
	return after, failed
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
