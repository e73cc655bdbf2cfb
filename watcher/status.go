package watcher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/control"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// Status is the state of a namespace's pools. None of its lists is null in JSON.
type Status struct {
	Namespace string `json:"namespace"`
	// Ready says that there are pools, and that each can be leased.
	Ready bool `json:"ready"`
	// Warnings concern the whole namespace.
	Warnings []string     `json:"warnings"`
	Pools    []PoolStatus `json:"pools"`
	// Waiting are the leases that have no exporter yet, oldest first.
	Waiting []contract.WaitingLease `json:"waiting"`
}

// PoolStatus is the state of one ExporterSet.
type PoolStatus struct {
	Name string `json:"name"`
	// Ready says that a replica is available or, in a pool that keeps none warm,
	// that a lease would wake one.
	Ready bool `json:"ready"`
	// Faulty says that a replica has failed, an import is failing, or the drivers are refused.
	Faulty   bool            `json:"faulty"`
	Replicas []ReplicaStatus `json:"replicas"`
}

// ReplicaStatus joins what both clusters know of one replica.
type ReplicaStatus struct {
	Name  string         `json:"name"`
	State contract.State `json:"state"`
	Since time.Time      `json:"since,omitzero"`
	// Reason is a code for the Cause that keeps its meaning from release to release.
	Reason string `json:"reason,omitempty"`
	// Cause is what the replica waits for or what has failed, with the next step.
	Cause string `json:"cause,omitempty"`
	// Notes are what else is wrong or out of date, each with the next step.
	Notes []string `json:"notes"`

	Lease  string `json:"lease,omitempty"`
	Client string `json:"client,omitempty"`
	// Exporter and VM are in Jumpstarter's and KubeVirt's words.
	Exporter  string          `json:"exporter"`
	VM        string          `json:"vm"`
	Disks     []DiskStatus    `json:"disks"`
	Addresses []AddressStatus `json:"addresses"`
}

// DiskStatus is the state of one of a VM's own disks.
type DiskStatus struct {
	// Name is the disk's in the VM, such as "root".
	Name string `json:"name"`
	// Phase and Progress are CDI's. While the disk waits for Image, they are that one's.
	Phase    string `json:"phase"`
	Progress string `json:"progress,omitempty"`
	Image    string `json:"image,omitempty"`
	// Outdated says that Git now describes another disk.
	Outdated bool `json:"outdated,omitempty"`
}

// AddressStatus is where one forwarded port is reached.
type AddressStatus struct {
	Name    string `json:"name"`
	Service string `json:"service"`
	// Address is host:port, or empty while it is awaited.
	Address string `json:"address,omitempty"`
}

// Status reports on one set, or on all when set is empty.
func (c *Client) Status(ctx context.Context, set string) (*Status, error) {
	var configMaps []*corev1.ConfigMap
	var waiting []contract.WaitingLease
	err := c.synced(ctx, func() error {
		read := kube.Read(ctx, c.observer.Management, false)
		configMaps = kube.ConfigMaps.Find(read, kube.KeyReplicas)
		members := new(observe.Census).Members(read)
		waiting = lifecycle.Explain(members, observe.Demands(read), time.Now())
		waiting = slices.DeleteFunc(waiting, func(lease contract.WaitingLease) bool {
			return set != "" && !slices.Contains(lease.Pools, set)
		})
		return read.Err()
	})
	if err != nil {
		return nil, err
	}
	sets := map[string][]*observe.Replica{}
	for _, configMap := range configMaps {
		if name := setOf(configMap); set == "" || name == set {
			seen, err := c.replica(ctx, configMap.Name, lifecycle.Cached)
			if err != nil {
				return nil, err
			}
			sets[name] = append(sets[name], seen)
		}
	}

	status := &Status{
		Namespace: c.observer.Management.Namespace(), Ready: len(sets) > 0,
		Warnings: c.watcherDown(ctx), Pools: []PoolStatus{}, Waiting: waiting,
	}
	for name, replicas := range sets {
		pool := c.describePool(ctx, name, replicas, len(status.Warnings) == 0)
		status.Pools, status.Ready = append(status.Pools, pool), status.Ready && pool.Ready
	}
	slices.SortFunc(status.Pools, func(a, b PoolStatus) int { return cmp.Compare(a.Name, b.Name) })
	return status, nil
}

func setOf(configMap *corev1.ConfigMap) string {
	if spec, err := kube.SpecOf(configMap); err == nil {
		return spec.Set
	}
	return configMap.Labels[contract.LabelSet]
}

func (c *Client) describePool(ctx context.Context, name string, replicas []*observe.Replica, watched bool) PoolStatus {
	// By index, since the names differ in nothing else.
	slices.SortStableFunc(replicas, func(a, b *observe.Replica) int {
		return cmp.Compare(len(a.Facts.Name), len(b.Facts.Name))
	})
	pool := PoolStatus{Name: name}
	var leased int32
	var wakeable *contract.Replica
	for _, seen := range replicas {
		row := describeReplica(seen)
		alarm := c.alarmOf(ctx, seen)
		row.note(alarm)
		pool.Faulty = pool.Faulty || alarm != "" || row.State == contract.StateFailed
		pool.Replicas = append(pool.Replicas, row)
		switch {
		case seen.Lease != nil:
			leased++
		case seen.Exporter == nil || seen.Exporter.Spec.Enabled != nil && !*seen.Exporter.Spec.Enabled:
		case row.State == contract.StateAvailable && seen.Facts.Exporter.Online && seen.Facts.Exporter.Registered:
			pool.Ready = true
		case row.State == contract.StateStandby && row.Reason != string(lifecycle.ReasonLeftGit) &&
			seen.Facts.Listing != lifecycle.Suspended &&
			!slices.ContainsFunc(row.Disks, func(d DiskStatus) bool { return d.Image != "" }):
			wakeable = seen.Spec
		}
	}
	if wakeable != nil && watched && wakeable.Scaling.MinAvailableReplicas == 0 &&
		leased >= wakeable.Scaling.MinReplicas {
		pool.Ready = true
	}
	return pool
}

// alarmOf is the watcher's word where the target cannot be asked.
func (c *Client) alarmOf(ctx context.Context, seen *observe.Replica) string {
	if seen.VM == nil {
		return seen.Facts.Reported.Alarm
	}
	for _, disk := range seen.Facts.VM.Disks {
		if disk.Source.Problem != "" {
			return disk.Source.Problem
		}
	}
	c.observer.Targets.TryDrivers(ctx, seen.Target, targets.Of(seen.Spec), seen.VM.Name)
	if seen.Target.Drivers == nil {
		return seen.Facts.Reported.Alarm
	}
	return seen.Target.Refusal()
}

// clockSkew is how far this machine's clock may differ from the watcher's.
const clockSkew = time.Minute

// watcherDown warns if a watcher has led this namespace and none does now.
func (c *Client) watcherDown(ctx context.Context) []string {
	warnings := []string{}
	// Whoever may not read the election only goes without the warning.
	_ = synced(ctx, func() error {
		read := kube.Read(ctx, c.observer.Management, false)
		if election := kube.Elections.Get(read, control.Name); election != nil && read.Err() == nil {
			spec := election.Spec
			if spec.HolderIdentity == nil || *spec.HolderIdentity == "" || spec.RenewTime == nil ||
				time.Since(spec.RenewTime.Time) > clockSkew {
				warnings = append(warnings,
					fmt.Sprintf("no watcher is running, so states may be old and no replica will start; read `kubectl logs -n %s deployment/%s`",
						election.Namespace, control.Name))
			}
		}
		return read.Err()
	})
	return warnings
}
