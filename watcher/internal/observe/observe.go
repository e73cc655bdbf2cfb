// Package observe reads a replica's objects from both clusters, and reduces them
// to the facts that the state machine decides on. It writes nothing.
package observe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/exporterconfig"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// Observer looks at a management namespace and the targets that its replicas use.
type Observer struct {
	Management kube.Cluster
	Targets    *targets.Connections
}

// Replica is a replica's objects, any of which may be nil, and their meaning.
type Replica struct {
	Facts lifecycle.Replica
	// Syncing says that the target is being read for the first time.
	Syncing bool
	// Warnings are what is wrong without stopping the replica.
	Warnings []string

	ConfigMap  *corev1.ConfigMap
	Spec       *contract.Replica
	Pool       *contract.Pool
	Exporter   *jumpstarter.Exporter
	Deployment *appsv1.Deployment
	Pods       []*corev1.Pod
	// Lease is the active one, or of two the one that has the VM.
	Lease *jumpstarter.Lease
	// Published is the config Secret as it is, and Config as it should be.
	Published *corev1.Secret
	Config    exporterconfig.Config

	Target *targets.Connection
	kube.Machine
	// Lock may be that of an earlier VM of the same name.
	Lock     *policyv1.PodDisruptionBudget
	Volumes  map[string]*cdiv1.DataVolume
	Claims   map[string]*corev1.PersistentVolumeClaim
	Services []*corev1.Service
	// KeySecret is where the guest gets its lease's public key.
	KeySecret *corev1.Secret

	Holds hold.Replica

	freshness lifecycle.Freshness
}

// Replica reads a replica. It fails only if the management cluster cannot be read.
func (o Observer) Replica(ctx context.Context, name string, freshness lifecycle.Freshness) (*Replica, error) {
	r := &Replica{Facts: lifecycle.Replica{Name: name}, freshness: freshness}
	management := kube.Read(ctx, o.Management, false)
	cached := management.Cached()

	// Pods, target, leases: lifecycle.Decide depends on this order.
	r.Pods = kube.Pods.Of(r.asAsked(management, lifecycle.Live), name)
	r.readRendered(r.asAsked(management, lifecycle.AllLive), o.Management)
	if r.Spec != nil {
		r.readSecrets(management.Cached(), o.Targets)
		r.readTarget(ctx, o.Management.Namespace())
		r.resolveConfig(ctx, cached)
	}
	r.describePods()
	r.readLeases(management)

	if !r.Facts.TargetUnreachable {
		for _, target := range hold.Listed(cached) {
			if cluster := o.Targets.Connected(target); cluster != nil {
				r.Holds.AddLeftovers(ctx, cluster, o.Management.Namespace(), name)
			}
		}
	}
	r.Facts.Holds = r.Holds.Facts()
	return r, cmp.Or(management.Err(), cached.Err())
}

// asAsked has a reader go past the caches from some level of freshness on.
func (r *Replica) asAsked(read *kube.Reader, level lifecycle.Freshness) *kube.Reader {
	return read.Fresh(r.freshness >= level)
}

func (r *Replica) obstruct(problem lifecycle.Problem) {
	r.Facts.Obstacle = r.Facts.Obstacle.Or(problem)
}

// noteSyncing says whether an error is only that a cache is still being filled.
func (r *Replica) noteSyncing(err error) bool {
	syncing := errors.Is(err, kube.ErrSyncing)
	r.Syncing = r.Syncing || syncing
	return syncing
}

func (r *Replica) readSecrets(secrets *kube.Reader, connections *targets.Connections) {
	r.Published = kube.Secrets.Get(secrets, contract.ConfigSecretName(r.Facts.Name))
	r.Target = connections.Connect(secrets, targets.Of(r.Spec))
	// Whoever may not read Secrets can still see the rest.
	if err := secrets.Err(); err != nil {
		r.noteSyncing(err)
		r.obstruct(lifecycle.Fault(contract.ReasonBadCredentials,
			"cannot read Secret %s from the management cluster: %v; reach the target with --target-context instead",
			r.Spec.Target.CredentialsSecret, err))
	}
	if r.Published != nil && labelled(r.Published, r.Facts.Name) == nil {
		r.obstruct(lifecycle.Fault(contract.ReasonNameTaken,
			"Secret %s exists and was not written by jumpset; delete it, or give the set another name",
			r.Published.Name))
		r.Published = nil
	}
	r.Facts.Configured = r.Published != nil && r.Published.Data[contract.DriversKey] != nil
}

func (r *Replica) resolveConfig(ctx context.Context, management *kube.Reader) {
	if r.VM == nil || r.Exporter == nil {
		return
	}
	sources := exporterconfig.Sources{
		Spec: r.Spec, Exporter: r.Exporter, Services: r.Services,
		Published: r.Published, ExitOnLeaseEnd: !r.Facts.VM.Reuse,
		CleanVM:    r.cleanVM(),
		Management: management, Target: kube.Read(ctx, r.Target.Cluster, false),
	}
	r.Config = exporterconfig.Resolve(sources)
	r.noteSyncing(sources.Target.Err())
	r.obstruct(r.Config.Problem)
	const unwritten = "waiting for the watcher to write Secret %s"
	switch {
	case r.Facts.Obstacle.Exists():
		r.Config.Secret = nil
	case r.Config.Differs(r.Published):
		r.obstruct(lifecycle.Await(contract.ReasonConfigPending, unwritten, r.Config.Secret.Name))
	case r.KeyIsStale():
		r.obstruct(lifecycle.Await(contract.ReasonConfigPending, unwritten, r.KeySecret.Name))
	}
}

// cleanVM has the lock's UID, since a lock that has been lost counts its resets from the start.
func (r *Replica) cleanVM() string {
	if r.Lock == nil {
		return ""
	}
	return fmt.Sprint(r.VM.UID, "/", r.Lock.UID, "/", r.Facts.VM.Lock.Cleaned)
}

// KeyIsStale says that the guest would not get the key which its exporter has.
func (r *Replica) KeyIsStale() bool {
	return r.KeySecret != nil && r.Config.Secret != nil &&
		!bytes.Equal(r.KeySecret.Data[contract.PublicKey], r.Config.Secret.Data[contract.PublicKey])
}

// Alarm is what needs a person though the replica goes on. Its text is steady, and
// an import counts only while the replica is awake, since each change is written down.
func (r *Replica) Alarm() string {
	if r.Facts.VM == nil {
		return ""
	}
	for _, disk := range r.Facts.VM.Disks {
		if disk.Source.Problem != "" && r.Facts.Wish.Awake && r.Target.Refusal() == "" {
			if disk.Source.Baking > 0 {
				return fmt.Sprintf("image %s is not baked; `jumpset status` says why", disk.Source.Pending)
			}
			return fmt.Sprintf("image %s does not import; read `kubectl describe dv,pvc -n %s %[1]s` on the target",
				disk.Source.Pending, r.VM.Namespace)
		}
	}
	return r.Target.Refusal()
}

// Revision is that of the config which a pod would start with now.
func (r *Replica) Revision() string {
	return contract.ConfigRevision(r.Published, r.Target.DriversKubeconfig)
}

// labelled returns an object only if it was rendered for the replica.
func labelled[T interface {
	client.Object
	comparable
}](object T, replica string) (none T) {
	if object == none || object.GetLabels()[contract.LabelReplica] != replica {
		return none
	}
	return object
}
