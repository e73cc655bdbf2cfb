package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/address"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// Replica is a replica's objects, any of which may be nil, and their meaning.
type Replica struct {
	Facts lifecycle.Replica
	// Syncing says that the target is being read for the first time.
	Syncing bool
	// Warnings are what is wrong without stopping the replica.
	Warnings []string

	ConfigMap  *corev1.ConfigMap
	Spec       *contract.Replica
	Exporter   *jumpstarter.Exporter
	Deployment *appsv1.Deployment
	Pods       []*corev1.Pod
	Lease      *jumpstarter.Lease
	// Published is the config Secret as it is, and Config as it should be. Config
	// is nil until every value is known.
	Published, Config *corev1.Secret

	Target    *Connection
	VM        *kubevirtv1.VirtualMachine
	Volumes   map[string]*cdiv1.DataVolume
	Claims    map[string]*corev1.PersistentVolumeClaim
	Services  []*corev1.Service
	Secrets   []*corev1.Secret
	Addresses map[string]address.Address
}

// Replica reads a replica. If live, all that a guarantee rests on is read from
// the API servers. It fails only if the management cluster cannot be read.
func (o *Observer) Replica(ctx context.Context, name string, live bool) (*Replica, error) {
	r := &Replica{Facts: lifecycle.Replica{Name: name}}
	management, cached := o.Management.Read(ctx, live), o.Management.Read(ctx, false)

	// Pods, target, leases: lifecycle.Decide depends on this order.
	r.Pods = kube.Pods.Of(management, name)
	r.readRendered(management)
	if r.Spec != nil {
		// Whoever may not read Secrets can still see the rest.
		secrets := o.Management.Read(ctx, false)
		r.Published = kube.Secrets.Get(secrets, contract.ConfigSecretName(name))
		r.Target = o.Connect(secrets, TargetOf(r.Spec))
		if err := secrets.Err(); err != nil {
			r.Syncing = errors.Is(err, kube.ErrSyncing)
			r.obstruct(fault("cannot read Secret %s from the management cluster: %v; reach the target with --target-context instead", r.Spec.Target.CredentialsSecret, err))
		}
		r.readTarget(ctx, live, o.Management.Namespace)
		r.configure(ctx, secrets, cached)
	}
	r.readLeases(management)

	r.describePods()
	r.Facts.Outage = func() string { return o.outage(ctx, r.Exporter) }
	for _, object := range slices.Concat(r.Holdable()) {
		r.Facts.Held = r.Facts.Held || hold.Held(object.GetAnnotations())
		r.Facts.Exposed = r.Facts.Exposed || hold.Exposed(object.GetAnnotations())
	}
	return r, cmp.Or(management.Err(), cached.Err())
}

func (o *Observer) outage(ctx context.Context, exporter *jumpstarter.Exporter) string {
	if exporter == nil || exporter.Status.Endpoint == "" || o.prober.Up(ctx, exporter.Status.Endpoint) {
		return ""
	}
	return fmt.Sprintf("Jumpstarter does not answer at %s; check its controller, or read `kubectl logs --previous deployment/%s`",
		exporter.Status.Endpoint, exporter.Name)
}

// Holdable returns what Git rendered for the replica in each cluster, in the
// order to hold it. The ConfigMap is first, because it leads to the rest.
func (r *Replica) Holdable() (management, target []client.Object) {
	return slices.Concat(objects(r.ConfigMap), objects(r.Exporter), objects(r.Deployment)),
		slices.Concat(objects(r.VM), objects(r.Services...), objects(r.Secrets...))
}

func objects[T interface {
	client.Object
	comparable
}](typed ...T) (present []client.Object) {
	var none T
	for _, object := range typed {
		if object != none {
			present = append(present, object)
		}
	}
	return present
}

// obstruct keeps the first obstacle, or the first that is a fault.
func (r *Replica) obstruct(problem lifecycle.Problem) {
	if r.Facts.Obstacle.Cause == "" || problem.Fault && !r.Facts.Obstacle.Fault {
		r.Facts.Obstacle = problem
	}
}

func (r *Replica) readRendered(management *kube.Reader) {
	name := r.Facts.Name
	r.ConfigMap = labelled(kube.ConfigMaps.Get(management, name), name)
	r.Exporter = labelled(kube.Exporters.Get(management, name), name)
	r.Deployment = labelled(kube.Deployments.Get(management, name), name)
	const absent = "waiting for %s %s; sync the management Application"

	var err error
	if r.ConfigMap == nil {
		r.obstruct(await(absent, "ConfigMap", name))
	} else if r.Spec, err = contract.DecodeReplica(r.ConfigMap.Data); err != nil {
		r.obstruct(fault("ConfigMap %s cannot be read: %v", name, err))
		r.Facts.Blind = true
	} else {
		r.Facts.Quarantined = r.Spec.Quarantined
		r.Facts.LateDisks = r.Spec.Scaling.BindingMode == contract.WaitForFirstConsumer
	}

	if r.Exporter == nil {
		r.obstruct(await(absent, "Exporter", name))
	} else {
		conditions := r.Exporter.Status.Conditions
		r.Facts.Registered = len(r.Exporter.Status.Devices) > 0
		r.Facts.Online = r.Facts.Registered && meta.IsStatusConditionTrue(conditions, "Online") && meta.IsStatusConditionTrue(conditions, "Registered")
		if online := meta.FindStatusCondition(conditions, "Online"); online != nil {
			r.Facts.OnlineChanged = online.LastTransitionTime.Time
		}
		r.Facts.Awake, r.Facts.Notes = stored.WishOf(r.Exporter).Awake, stored.NotesOf(r.Exporter)
	}

	if r.Deployment == nil {
		r.obstruct(await(absent, "Deployment", name))
	}
}

func (r *Replica) readLeases(management *kube.Reader) {
	for _, lease := range kube.Leases.Of(management, r.Facts.Name) {
		if !lease.Active() {
			r.Facts.Ended = r.Facts.Ended.With(lease.UID, cmp.Or(lease.Status.BeginTime, lease.CreationTimestamp).Time)
			continue
		}
		// Jumpstarter can assign two at once. The one that has the VM keeps it.
		if r.Lease == nil || r.Facts.VM != nil && lease.UID == r.Facts.VM.Record.Lease {
			r.Lease, r.Facts.Lease = lease, lease.UID
		}
	}
}

// blind records that the target cannot be read.
func (r *Replica) blind(err error) {
	r.Facts.Blind, r.Syncing = true, r.Syncing || errors.Is(err, kube.ErrSyncing)
	r.obstruct(Unreadable(TargetOf(r.Spec), err))
}
