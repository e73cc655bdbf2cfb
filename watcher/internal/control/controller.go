// Package control connects the watches to the decisions, and applies them. It
// decides nothing itself.
package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// Name is that of the watcher's leader Lease and its Events' source.
const Name = "jumpset-watcher"

const (
	// Workers is how many tasks may run at once.
	Workers = 32
	// targetWorkers is how many may wait for one target, so that a target which
	// has stopped answering leaves workers for the others.
	targetWorkers = 8
)

// Task is a replica, a target or, when it is neither, what concerns all sets.
type Task struct {
	Replica string
	Target  targets.Target
}

// Queue takes tasks, and gives each to one worker at a time.
type Queue interface {
	AddAfter(Task, time.Duration)
}

// Controller is the watcher, less its process.
type Controller struct {
	observe.Observer
	// answers says whether Jumpstarter does, at an endpoint.
	answers func(ctx context.Context, endpoint string) bool

	// queue is nil until this process leads.
	queue   atomic.Pointer[Queue]
	readers readers
	slots   sync.Map
	// turns spaces out the tries of a task that meets a stale cache or a busy target.
	turns workqueue.TypedRateLimiter[Task]

	// census is what the passes over the replicas and scaling have to tell each other.
	census census
	// targets has those whose task has been started.
	targets sync.Map
	// lastPasses has a lastPass for each replica.
	lastPasses sync.Map
	// scaling is what that task leaves for its next run.
	scaling scalingMemory
	// scaled is when its last run began.
	scaled atomic.Pointer[time.Time]
	// importing has the UIDs of the images that were seen before they had imported.
	importing sync.Map
	// bakes has the bake.Clocks of each target.
	bakes sync.Map
	usage usage
}

// New starts watching until ctx ends. It acts once it is given a queue.
func New(
	ctx context.Context, dial kube.Dialer, config *rest.Config, namespace string,
	answers func(context.Context, string) bool,
) (*Controller, error) {
	c := &Controller{
		answers: answers, readers: readers{of: map[kube.Subject]map[unique.Handle[Task]]struct{}{}},
		turns: workqueue.NewTypedItemExponentialFailureRateLimiter[Task](50*time.Millisecond, time.Second),
	}
	listener := kube.Listener{Object: c.changed, Health: c.healthChanged}
	c.Targets = targets.NewConnections(ctx, dial, listener)
	var err error
	c.Management, err = dial(ctx, config, namespace, listener)
	return c, err
}

// Lead has the controller put its tasks on a queue from now on.
func (c *Controller) Lead(queue Queue) {
	c.scaled.Store(new(time.Now()))
	c.queue.Store(&queue)
	c.enqueue(Task{})
	c.healthChanged()
}

// Health starts the management cluster's caches, and is nil once they work.
func (c *Controller) Health() error {
	return c.cached(context.Background()).Open(kube.ConfigMaps.Kind, kube.Exporters.Kind, kube.Leases.Kind,
		kube.Deployments.Kind, kube.Pods.Kind, kube.Secrets.Kind).Err()
}

// cached reads the management cluster's caches, whose health Reconcile checks.
func (c *Controller) cached(ctx context.Context) *kube.Reader {
	return kube.Read(ctx, c.Management, false)
}

// Reconcile does one task.
func (c *Controller) Reconcile(ctx context.Context, t Task) (reconcile.Result, error) {
	c.readers.add(anyHealth, t)
	if healthy := c.Health() == nil; !healthy {
		return reconcile.Result{}, nil
	}
	ctx = kube.Noting(ctx, func(subject kube.Subject) { c.readers.add(subject, t) })
	var after time.Duration
	var err error
	switch {
	case t.Replica != "":
		after, err = c.reconcileReplica(log.IntoContext(ctx, log.FromContext(ctx, "replica", t.Replica)), t.Replica)
	case t.Target != targets.Target{}:
		after, err = c.reconcileTarget(ctx, t.Target)
	default:
		after, err = c.scale(ctx)
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return reconcile.Result{}, nil
	case overtaken(err):
		return reconcile.Result{RequeueAfter: c.turns.When(t)}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	c.turns.Forget(t)
	return reconcile.Result{RequeueAfter: after}, nil
}

var errBusy = errors.New("the target is busy")

// withSlot runs work as one of a target's workers, unless it has enough.
func (c *Controller) withSlot(target targets.Target, work func() error) error {
	stored, _ := c.slots.LoadOrStore(target, new(atomic.Int32))
	busy := stored.(*atomic.Int32)
	defer busy.Add(-1)
	if busy.Add(1) > targetWorkers {
		return errBusy
	}
	return work()
}

// overtaken says that an error is only a race that the next try will not meet.
func overtaken(err error) bool {
	return errors.Is(err, errBusy) || errors.Is(err, kube.ErrSyncing) || apierrors.IsConflict(err) ||
		apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// refused says that an API server will give the same answer next time.
func refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// explain says what the watcher was doing, and where to look if it was refused.
func explain(err error, doing string) error {
	switch {
	case err == nil:
		return nil
	case refused(err) && strings.Contains(err.Error(), `webhook "datavolume-`):
		return fmt.Errorf("the watcher cannot %s: %w; correct the disk's source or storage in Git", doing, err)
	case refused(err):
		return fmt.Errorf("the watcher cannot %s: %w; check its roles, and the cluster's quotas and admission policies",
			doing, err)
	}
	return fmt.Errorf("the watcher cannot %s: %w", doing, err)
}
