// Package watcher is the run-time half of jumpset. It publishes each exporter's
// config, wakes and resets replicas, and reports on them.
//
// It learns of pools only from rendered objects: it never reads Git, an
// ExporterSet or a VirtualTargetClass.
package watcher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/jumpset/jumpset/watcher/internal/control"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/reach"
)

// Options are the choices of one watcher.
type Options struct {
	// Namespace is the management namespace.
	Namespace string
	// LeaderElect makes the watcher act only while no other does.
	LeaderElect bool
	// HealthAddress and MetricsAddress are where to listen, or "0" for nowhere.
	HealthAddress, MetricsAddress string
	Logger                        logr.Logger
}

// Watch runs the watcher until ctx ends. It fails if it cannot read the
// management namespace at the start, or loses the leader election.
func Watch(ctx context.Context, config *rest.Config, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	mgr, err := manager.New(config, manager.Options{
		Scheme: kube.Scheme, Logger: options.Logger,
		HealthProbeBindAddress: options.HealthAddress,
		Metrics:                metricsserver.Options{BindAddress: options.MetricsAddress},
		LeaderElection:         options.LeaderElect, LeaderElectionReleaseOnCancel: true,
		LeaderElectionID: control.Name, LeaderElectionNamespace: options.Namespace,
	})
	if err != nil {
		return err
	}
	watcher, err := control.New(ctx, kube.Dial, config, options.Namespace, new(reach.Prober).Up)
	if err != nil {
		return err
	}
	if err := metrics.Registry.Register(watcher); err != nil {
		return err
	}
	if err := addWorkers(mgr, watcher); err != nil {
		return err
	}
	ready := func(*http.Request) error { return watcher.Health() }
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("watches", ready)); err != nil {
		return err
	}
	if err := synced(ctx, watcher.Health); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w; the watcher needs Jumpstarter's CRDs and the role in manifests/watcher",
			unreadable(config, options.Namespace, err))
	}
	options.Logger.Info("Watching", "namespace", options.Namespace)
	if err := mgr.Start(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// addWorkers has the manager run the watcher's tasks while it leads.
func addWorkers(mgr manager.Manager, watcher *control.Controller) error {
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[control.Task](500*time.Millisecond, time.Minute)
	workers, err := controller.NewTyped("jumpset", mgr, controller.TypedOptions[control.Task]{
		Reconciler: watcher, MaxConcurrentReconciles: control.Workers, RateLimiter: backOff,
		ReconciliationTimeout: 20 * time.Second, SkipNameValidation: new(true),
	})
	if err != nil {
		return err
	}
	lead := func(_ context.Context, queue workqueue.TypedRateLimitingInterface[control.Task]) error {
		watcher.Lead(queue)
		return nil
	}
	return workers.Watch(source.TypedFunc[control.Task](lead))
}

// synced repeats a read of the watches until they have had their first answers.
func synced(ctx context.Context, read func() error) error {
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		err := read()
		if errors.Is(err, kube.ErrSyncing) {
			return false, nil
		}
		return true, err
	})
}

func unreadable(config *rest.Config, namespace string, err error) error {
	return fmt.Errorf("cannot read namespace %s at %s: %w", namespace, config.Host, err)
}
