// Package control connects the watches to the decisions, and applies them. It
// decides nothing itself.
package control

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

// Name is that of the watcher's leader Lease, its ledger and its Events' source.
const Name = "jumpset-watcher"

const (
	workers = 32
	// targetWorkers is how many may wait for one target, so that a target which
	// has stopped answering leaves workers for the others.
	targetWorkers = 4
	// timeout bounds one reconcile.
	timeout = 20 * time.Second
)

// task is a replica, a target or, when it is neither, the scaling of all sets.
type task struct {
	replica string
	target  observe.Target
}

type queue = workqueue.TypedRateLimitingInterface[task]

// Controller is the watcher, less its process.
type Controller struct {
	*observe.Observer

	// queue is nil until this process leads.
	queue atomic.Pointer[queue]
	slots sync.Map
	// turns spaces out the tries of a task that meets a stale cache or a busy target.
	turns workqueue.TypedRateLimiter[task]
	// measured are the series of replicaState. Only the scaling task uses it.
	measured map[[3]string]bool
}

// Add starts watching until ctx ends, and has the manager act when it leads.
func Add(ctx context.Context, mgr manager.Manager, namespace string) (*Controller, error) {
	c := &Controller{turns: workqueue.NewTypedItemExponentialFailureRateLimiter[task](100*time.Millisecond, 8*time.Second)}
	var err error
	if c.Observer, err = observe.New(ctx, mgr.GetConfig(), namespace, c.listener); err != nil {
		return nil, err
	}
	runner, err := controller.NewTyped("jumpset", mgr, controller.TypedOptions[task]{
		Reconciler:              c,
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   timeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[task](500*time.Millisecond, time.Minute),
		SkipNameValidation:      new(true),
	})
	if err != nil {
		return nil, err
	}
	return c, runner.Watch(source.TypedFunc[task](func(_ context.Context, q queue) error {
		c.queue.Store(&q)
		c.enqueueAll()
		return nil
	}))
}

// Reconcile does one task.
func (c *Controller) Reconcile(ctx context.Context, t task) (reconcile.Result, error) {
	if healthy := c.Health() == nil; !healthy {
		// Recovery enqueues everything.
		return reconcile.Result{}, nil
	}
	var after time.Duration
	var err error
	switch {
	case t.replica != "":
		after, err = c.reconcileReplica(log.IntoContext(ctx, log.FromContext(ctx, "replica", t.replica)), t.replica)
	case t.target != observe.Target{}:
		after, err = c.reconcileTarget(log.IntoContext(ctx, log.FromContext(ctx, "secret", t.target.Secret, "targetNamespace", t.target.Namespace)), t.target)
	default:
		after, err = c.scale(ctx)
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return reconcile.Result{}, nil
	case overtaken(err):
		return reconcile.Result{RequeueAfter: wait.Jitter(c.turns.When(t), 1)}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	c.turns.Forget(t)
	return reconcile.Result{RequeueAfter: after}, nil
}

var errBusy = errors.New("the target is busy")

// overtaken says that an error is only a race that the next try will not meet.
func overtaken(err error) bool {
	return errors.Is(err, errBusy) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// withSlot runs work as one of a target's workers, unless it has enough.
func (c *Controller) withSlot(target observe.Target, work func() error) error {
	stored, _ := c.slots.LoadOrStore(target, make(chan struct{}, targetWorkers))
	slots := stored.(chan struct{})
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		return work()
	default:
		return errBusy
	}
}

// patch applies an edit to an object, provided that it has not changed since it
// was read. It sends only the difference, so it is safe on a trimmed object.
func patch[T client.Object](ctx context.Context, cluster *kube.Cluster, object T, edit func(T)) error {
	edited := object.DeepCopyObject().(T)
	edit(edited)
	return cluster.Client.Patch(ctx, edited, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{}))
}
