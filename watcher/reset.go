package watcher

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

// RefusedError says that a replica is in no state to be reset.
type RefusedError struct{ Reason string }

func (e RefusedError) Error() string { return e.Reason }

func refuse(format string, args ...any) error { return RefusedError{fmt.Sprintf(format, args...)} }

// Reset asks the watcher to wipe a replica. If that loses disks which are meant
// to last, it first calls confirm with their names, and stops on its error.
//
// The request covers the disks as they were seen: should a lease use them before
// the watcher acts, it is dropped.
func (c *Client) Reset(ctx context.Context, replica string, confirm func(disks []string) error) error {
	seen, err := c.resettable(ctx, replica)
	if err != nil {
		return err
	}
	token := lifecycle.ResetToken(seen.Facts)
	if disks := lastingDisks(seen); len(disks) > 0 {
		if err := confirm(disks); err != nil {
			return err
		}
		if seen, err = c.resettable(ctx, replica); err != nil {
			return err
		}
		if lifecycle.ResetToken(seen.Facts) != token {
			return refuse("%s has been used or reset meanwhile; nothing was reset", replica)
		}
	}
	asking := seen.Exporter.DeepCopy()
	contract.Annotate(asking, contract.AnnotationResetRequest, token)
	return c.observer.Management.Client().Patch(ctx, asking, client.MergeFrom(seen.Exporter))
}

func (c *Client) resettable(ctx context.Context, replica string) (*observe.Replica, error) {
	seen, err := c.replica(ctx, replica)
	switch {
	case err != nil:
		return nil, err
	case seen.ConfigMap == nil || seen.Exporter == nil:
		return nil, refuse("namespace %s has no replica %s; `jumpset status` lists them",
			c.observer.Management.Namespace(), replica)
	// A lease that only waits for the VM is served sooner for the reset.
	case seen.Lease != nil && lifecycle.ResetToken(seen.Facts) == "":
		return nil, refuse("%s is leased to %s (lease %s); try again when that has ended",
			replica, seen.Lease.Spec.ClientRef.Name, seen.Lease.Name)
	case seen.Facts.Quarantined:
		return nil, refuse("%s is quarantined; first take its index out of the set's quarantine annotation", replica)
	case seen.VM == nil:
		return nil, refuse("cannot tell what %s would lose: %s", replica, seen.Facts.Obstacle.Cause)
	case lifecycle.ResetToken(seen.Facts) == "":
		return nil, refuse("the last lease of %s is still letting go of it; try again in a moment", replica)
	}
	return seen, nil
}

func lastingDisks(seen *observe.Replica) (names []string) {
	for _, disk := range seen.Facts.VM.Disks {
		if disk.Stored() && !seen.Facts.VM.Disposable() {
			names = append(names, seen.VM.Namespace+"/"+disk.Name)
		}
	}
	return names
}
