package observe

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

// Member returns what scaling knows of a replica that has its ConfigMap and its Exporter.
func (r *Replica) Member(status contract.Status, listing lifecycle.Listing) (member lifecycle.Member, ok bool) {
	if r.Spec == nil || r.Exporter == nil {
		return member, false
	}
	return lifecycle.Member{
		Name: r.Facts.Name, Set: r.Spec.Set, Variant: r.Spec.Variant, Index: r.Spec.Index, Scaling: r.Spec.Scaling,
		Labels: r.Exporter.Labels, Pool: r.Pool, Disabled: r.Exporter.Disabled(), Leased: r.Lease != nil,
		Listing: listing, Standing: lifecycle.StandingOf(status.State, listing), Status: status,
	}, true
}

// Demands returns the leases that wait, and those that are booked.
func Demands(read *kube.Reader) (demands []lifecycle.Demand) {
	for _, lease := range kube.Leases.Find(read, kube.KeyWaiting) {
		// Jumpstarter cannot serve a lease whose selector is invalid either.
		if selector, err := metav1.LabelSelectorAsSelector(&lease.Spec.Selector); err == nil {
			demands = append(demands, lifecycle.Demand{
				Lease: lease.Name, Client: lease.Spec.ClientRef.Name, Exporter: lease.Spec.ExporterRef.Name,
				AllowDisabled: lease.Spec.AllowDisabled,
				Selector:      selector, Since: lease.Requested(), Booked: lease.Booked(),
			})
		}
	}
	return demands
}

// Waiting is Demands without the booked ones.
func Waiting(read *kube.Reader) []lifecycle.Demand {
	return slices.DeleteFunc(Demands(read), func(lease lifecycle.Demand) bool { return lease.Booked })
}
