package observe

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// Census keeps what scaling knows of every replica that has its ConfigMap and its Exporter.
type Census struct{ kube.Digest[lifecycle.Member] }

// Members returns that, until the next call.
func (c *Census) Members(read *kube.Reader) []lifecycle.Member {
	members := c.Values(
		func() []string { return kube.Names(kube.ConfigMaps.Find(read, kube.KeyReplicas)) },
		func(name string) (lifecycle.Member, bool) { return member(read, name) },
	)
	// These come straight from the cache, like Demands, so that no lease is in neither.
	leased := map[string]bool{}
	for _, lease := range kube.Leases.Find(read, kube.KeyActive) {
		leased[lease.Status.ExporterRef.Name] = true
	}
	for i := range members {
		members[i].Leased = leased[members[i].Name]
	}
	return members
}

func member(read *kube.Reader, name string) (lifecycle.Member, bool) {
	configMap := labelled(kube.ConfigMaps.Get(read, name), name)
	exporter := labelled(kube.Exporters.Get(read, name), name)
	if configMap == nil || exporter == nil {
		return lifecycle.Member{}, false
	}
	spec, err := kube.SpecOf(configMap)
	if err != nil {
		return lifecycle.Member{}, false
	}
	pool, listing := PoolOf(read, spec)
	return lifecycle.Member{
		Name: name, Set: spec.Set, Index: spec.Index, Scaling: spec.Scaling, Labels: exporter.Labels,
		Pool: pool, Listing: listing, Quarantined: spec.Quarantined,
		Disabled: exporter.Spec.Enabled != nil && !*exporter.Spec.Enabled,
		Status:   stored.StatusOf(exporter), Wish: stored.WishOf(exporter),
	}, true
}

// Demands returns the leases that wait.
func Demands(read *kube.Reader) (waiting []lifecycle.Demand) {
	for _, lease := range kube.Leases.Find(read, kube.KeyWaiting) {
		// Jumpstarter cannot serve a lease whose selector is invalid either.
		if selector, err := metav1.LabelSelectorAsSelector(&lease.Spec.Selector); err == nil {
			waiting = append(waiting, lifecycle.Demand{
				Lease: lease.Name, Client: lease.Spec.ClientRef.Name, Exporter: lease.Spec.ExporterRef.Name,
				AllowDisabled: lease.Spec.AllowDisabled,
				Selector:      selector, Since: lease.Requested(),
			})
		}
	}
	return waiting
}
