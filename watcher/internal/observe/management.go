package observe

import (
	"cmp"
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
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

func (r *Replica) readRendered(read *kube.Reader, cluster kube.Cluster) {
	name := r.Facts.Name
	r.ConfigMap = labelled(kube.ConfigMaps.Get(r.asAsked(read, lifecycle.FreshConfig), name), name)
	r.Exporter = labelled(kube.Exporters.Get(r.asAsked(read, lifecycle.FreshExporter), name), name)
	r.Deployment = labelled(kube.Deployments.Get(r.asAsked(read, lifecycle.FreshHolds), name), name)
	found := func(kind string, object client.Object, present bool) bool {
		if present {
			r.Holds.Management = append(r.Holds.Management, hold.Object{Object: object, Cluster: cluster})
		} else {
			r.obstruct(lifecycle.Await(lifecycle.ReasonNotSynced,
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
		r.obstruct(lifecycle.Fault(lifecycle.ReasonConfigUnreadable,
			"ConfigMap %s cannot be read: %v", r.Facts.Name, err))
		r.Facts.TargetUnreachable = true
		return
	}
	_, r.Facts.Listing = PoolOf(read, r.Spec)
	r.Facts.AfterLeaseHook = time.Duration(gjson.GetBytes(r.Spec.Hooks, "afterLease.timeout").Int()) * time.Second
	r.Facts.Quarantined = r.Spec.Quarantined
	r.Facts.DisksAtPowerOn = r.Spec.Scaling.BindingMode == contract.WaitForFirstConsumer
}

// PoolOf returns a replica's pool, if that can be read, and what it says of the replica.
func PoolOf(read *kube.Reader, spec *contract.Replica) (*contract.Pool, lifecycle.Listing) {
	if spec.Pool == "" {
		return nil, lifecycle.NamesNoPool
	}
	configMap := kube.ConfigMaps.Get(read, spec.Pool)
	if configMap == nil {
		return nil, lifecycle.PoolMissing
	}
	switch pool, err := kube.RosterOf(configMap); {
	case err != nil:
		// That is no sign that anything has left Git.
		return nil, lifecycle.Listed
	case !pool.Lists(spec.Index):
		return pool, lifecycle.NotListed
	case pool.Suspended:
		return pool, lifecycle.Suspended
	default:
		return pool, lifecycle.Listed
	}
}

func (r *Replica) describeExporter() {
	status := r.Exporter.Status
	r.Facts.Exporter = lifecycle.Exporter{
		QueueOpen: len(status.Devices) > 0, Idle: status.ExporterStatus == "Available",
		Busy:       slices.Contains([]string{"BeforeLeaseHook", "LeaseReady", "AfterLeaseHook"}, status.ExporterStatus),
		Registered: len(status.Devices) > 0 && meta.IsStatusConditionTrue(status.Conditions, "Registered"),
		Online:     meta.IsStatusConditionTrue(status.Conditions, "Online"),
	}
	if online := meta.FindStatusCondition(status.Conditions, "Online"); online != nil {
		r.Facts.Exporter.OnlineChanged = online.LastTransitionTime.Time
	}
	r.Facts.Reported = stored.StatusOf(r.Exporter)
	r.Facts.Exits = stored.ExitsOf(r.Exporter)
	r.Facts.ResetRequest = stored.ResetRequestOf(r.Exporter)
	// Scaling no longer looks at a replica that has lost its ConfigMap.
	if r.ConfigMap != nil {
		r.Facts.Wish = stored.WishOf(r.Exporter)
	}
}

func (r *Replica) readLeases(read *kube.Reader) {
	leases := kube.Leases.Of(read, r.Facts.Name)
	began := func(l *jumpstarter.Lease) int64 { return cmp.Or(l.Status.BeginTime, l.CreationTimestamp).Unix() }
	slices.SortStableFunc(leases, func(a, b *jumpstarter.Lease) int { return cmp.Compare(began(a), began(b)) })
	for _, lease := range leases {
		r.Facts.Leases = append(r.Facts.Leases, lifecycle.Lease{
			UID: lease.UID, Began: began(lease), Ended: !lease.Active(),
		})
		if lease.Active() && (r.Lease == nil || r.Facts.VM != nil && lease.UID == r.Facts.VM.Record.Lease) {
			r.Lease = lease
		}
	}
}
