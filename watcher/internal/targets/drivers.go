package targets

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// TryEvery is how long the result of trying the drivers' kubeconfig stands.
const TryEvery = time.Minute

type trial struct {
	at      time.Time
	refusal string
}

// Refusal says why the target refused the drivers when they were last tried, if it did.
func (c *Connection) Refusal() string { return cmp.Or(c.trial.Load(), &trial{}).refusal }

// TryDrivers asks the target what the power driver will ask about a VM. A watcher with
// a kubeconfig of its own would otherwise never learn that theirs is dead.
func (cs *Connections) TryDrivers(ctx context.Context, c *Connection, target Target, vm string) (changed bool) {
	last := cmp.Or(c.trial.Load(), &trial{})
	if !c.apart || time.Since(last.at) < TryEvery {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cluster, err := cs.dial(ctx, c.Drivers, target.Namespace, kube.Listener{})
	if err != nil {
		return false
	}
	defer cluster.Close()
	next := &trial{at: time.Now(), refusal: last.refusal}
	key := client.ObjectKey{Namespace: target.Namespace, Name: vm}
	switch err := cluster.Client().Get(ctx, key, &kubevirtv1.VirtualMachineInstance{}); {
	case kube.IsRefused(err):
		next.refusal = fmt.Sprintf("the target refuses the drivers (%s), so leases cannot power their VMs; renew key %s of Secret %s with `jumpset connect`",
			apierrors.ReasonForError(err), contract.KubeconfigKey, target.Secret)
	case client.IgnoreNotFound(err) == nil:
		next.refusal = ""
	}
	c.trial.Store(next)
	return next.refusal != last.refusal
}
