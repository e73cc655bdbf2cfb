package observe

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// Members returns what scaling knows of every replica that has its ConfigMap and its Exporter.
func Members(read *kube.Reader) (members []lifecycle.Member, exporters map[string]*jumpstarter.Exporter) {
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
		pool, listing := PoolOf(read, spec)
		members = append(members, lifecycle.Member{
			Name: exporter.Name, Set: spec.Set, Index: spec.Index, Scaling: spec.Scaling, Labels: exporter.Labels,
			Pool: pool, Listing: listing, Quarantined: spec.Quarantined, Leased: leased[exporter.Name],
			Disabled: exporter.Spec.Enabled != nil && !*exporter.Spec.Enabled,
			Status:   stored.StatusOf(exporter), Wish: stored.WishOf(exporter),
		})
	}
	return members, exporters
}

// Demands returns the leases that wait.
func Demands(read *kube.Reader) (waiting []lifecycle.Demand) {
	for _, lease := range kube.Leases.Find(read, kube.KeyWaiting) {
		// Jumpstarter cannot serve a lease whose selector is invalid either.
		if selector, err := metav1.LabelSelectorAsSelector(&lease.Spec.Selector); err == nil {
			waiting = append(waiting, lifecycle.Demand{
				Lease: lease.Name, Client: lease.Spec.ClientRef.Name, Exporter: lease.Spec.ExporterRef.Name, AllowDisabled: lease.Spec.AllowDisabled,
				Selector: selector, Since: lease.Requested(),
			})
		}
	}
	return waiting
}
