package watcher

import (
	"cmp"
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/jumpset/jumpset/watcher/internal/control"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// renewal is several times as long as a leader takes to renew its lead.
const renewal = 10 * time.Second

// watcherDown warns if a watcher has led this namespace and none does now.
func (c *Client) watcherDown(ctx context.Context) []string {
	first := c.election(ctx)
	if first == nil {
		return []string{}
	}
	// This machine's clock may be wrong, so a lead that seems old is watched for its next renewal.
	leads := func(ctx context.Context) (bool, error) {
		election := cmp.Or(c.election(ctx), first)
		recent := election.Spec.RenewTime != nil && time.Since(election.Spec.RenewTime.Time).Abs() < renewal
		return recent || election.ResourceVersion != first.ResourceVersion, nil
	}
	if ptr.Deref(first.Spec.HolderIdentity, "") != "" &&
		wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, renewal, true, leads) == nil {
		return []string{}
	}
	return []string{fmt.Sprintf(
		"no watcher is running, so states may be old and no replica will start; read `kubectl logs -n %s deployment/%s`",
		first.Namespace, control.Name)}
}

// election is nil also for whoever may not read it, who only goes without the warning.
func (c *Client) election(ctx context.Context) (election *coordinationv1.Lease) {
	_ = synced(ctx, func() error {
		read := kube.Read(ctx, c.observer.Management, false)
		election = kube.Elections.Get(read, control.Name)
		return read.Err()
	})
	return election
}
