package observe

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/migrate"
)

func (r *Replica) readRendered(read *kube.Reader, cluster kube.Cluster) {
	name := r.Facts.Name
	r.ConfigMap = labelled(kube.ConfigMaps.Get(read, name), name)
	r.Exporter = labelled(kube.Exporters.Get(read, name), name)
	r.Deployment = labelled(kube.Deployments.Get(read, name), name)
	found := func(kind string, object client.Object, present bool) bool {
		if present {
			r.Holds.Management = append(r.Holds.Management, hold.Object{Object: object, Cluster: cluster})
		} else {
			r.obstruct(lifecycle.Await(contract.ReasonNotSynced,
				"waiting for %s %s; sync the management Application", kind, name))
		}
		return present
	}
	if found("ConfigMap", r.ConfigMap, r.ConfigMap != nil) {
		r.readSpec(read.Cached())
	}
	if found("Exporter", r.Exporter, r.Exporter != nil) {
		r.describeExporter()
	}
	found("Deployment", r.Deployment, r.Deployment != nil)
}

func (r *Replica) readSpec(read *kube.Reader) {
	var err error
	if r.Spec, err = kube.SpecOf(r.ConfigMap); err != nil {
		r.obstruct(lifecycle.Fault(contract.ReasonConfigUnreadable,
			"ConfigMap %s cannot be read: %v", r.Facts.Name, err))
		r.Facts.TargetUnreachable = true
		return
	}
	r.Facts.Listing = r.readPool(read)
	r.Facts.AfterLeaseHook = time.Duration(gjson.GetBytes(r.Spec.Hooks, "afterLease.timeout").Int()) * time.Second
	r.Facts.Quarantined = r.Spec.Quarantined
	r.Facts.DisksAtPowerOn = r.Spec.Scaling.BindingMode == contract.WaitForFirstConsumer
}

// readPool fails closed: a pool that cannot be read may well be suspended.
func (r *Replica) readPool(read *kube.Reader) lifecycle.Listing {
	if configMap := kube.ConfigMaps.Get(read, r.Spec.Pool); configMap != nil {
		var err error
		if r.Pool, err = kube.PoolOf(configMap); err != nil {
			r.obstruct(lifecycle.Fault(contract.ReasonConfigUnreadable,
				"ConfigMap %s cannot be read: %v", configMap.Name, err))
			return lifecycle.Unreadable
		}
	}
	listing := lifecycle.Listed
	switch {
	case r.Pool == nil:
		listing = lifecycle.PoolMissing
	case !r.Pool.Lists(r.Spec.Index):
		listing = lifecycle.NotListed
	case r.Pool.Suspended:
		listing = lifecycle.Suspended
	}
	if migrate.TakesNoLock(r.Spec) {
		r.obstruct(lifecycle.Await(contract.ReasonNotSynced,
			"it was rendered by an earlier release, so it takes no new lease; upgrade the plugin, or render it again"))
		if listing == lifecycle.Listed || r.Spec.Pool == "" {
			return lifecycle.Unreadable
		}
	}
	return listing
}

func (r *Replica) describeExporter() {
	status := r.Exporter.Status
	exporter := lifecycle.Exporter{
		QueueOpen: len(status.Devices) > 0, Idle: status.ExporterStatus == "Available",
		Online: meta.IsStatusConditionTrue(status.Conditions, "Online"),
	}
	exporter.Leasable = exporter.QueueOpen && exporter.Online &&
		meta.IsStatusConditionTrue(status.Conditions, "Registered")
	r.Facts.Exporter, r.Facts.ResetRequest = exporter, r.Exporter.Annotations[contract.AnnotationResetRequest]
}

func (r *Replica) readLeases(read *kube.Reader) {
	r.asAsked(read, lifecycle.AllLive)
	var holder string
	if vm := r.Facts.VM; vm != nil {
		if !vm.HasLock {
			vm.Lock = r.firstLock(read)
		}
		vm.Boot.Revision = migrate.BootRevision(r.VM, vm.Lock, vm.Boot.Revision)
		holder = vm.Lock.Lease
	}
	leases := kube.Leases.Of(read, r.Facts.Name)
	if holder != "" && r.freshness == lifecycle.Live {
		leases = slices.DeleteFunc(leases, func(lease *jumpstarter.Lease) bool { return lease.Name == holder })
		if lease := kube.Leases.Get(read.Fresh(true), holder); lease != nil {
			leases = append(leases, lease)
		}
	}
	for _, lease := range leases {
		if !lease.Active() || lease.Status.ExporterRef.Name != r.Facts.Name {
			continue
		}
		r.Facts.Leases = append(r.Facts.Leases, lease.Name)
		if r.Lease == nil || lease.Name == holder {
			r.Lease = lease
		}
	}
}

// firstLock is for a VM that has none. One is stored before a VM's first disk, so any disk has an unknown past.
func (r *Replica) firstLock(read *kube.Reader) contract.Lock {
	lock, migrated := migrate.Lock(r.VM, r.Pods, func() []*jumpstarter.Lease {
		return kube.AllLeases.Of(read, r.Facts.Name)
	})
	if !migrated && r.Facts.VM.HasDisks() {
		lock.Dirty = contract.ReasonUnknownPast
	}
	return lock
}
