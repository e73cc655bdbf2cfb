package watcher

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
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
	// Faulty says that a replica has failed or has an alarm, or that no watcher is running.
	Faulty   bool            `json:"faulty"`
	Replicas []ReplicaStatus `json:"replicas"`
	// Images are those that its disks are cloned from, or are going to be.
	Images []ImageStatus `json:"images"`
}

// ImageStatus is the state of one imported or baked image.
type ImageStatus struct {
	Name string `json:"name"`
	// Phase is CDI's, or else Baking, Failed or Absent.
	Phase string `json:"phase"`
	// Since is when its import began, or its bake ended.
	Since time.Time `json:"since,omitzero"`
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
	// Console has the last lines of a guest that has failed to boot.
	Console []string `json:"console,omitempty"`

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
	var demands []lifecycle.Demand
	err := c.synced(ctx, func() error {
		read := kube.Read(ctx, c.observer.Management, false)
		configMaps, demands = kube.ConfigMaps.Find(read, kube.KeyReplicas), observe.Waiting(read)
		return read.Err()
	})
	if err != nil {
		return nil, err
	}
	var members []lifecycle.Member
	sets := map[string][]*observe.Replica{}
	for _, configMap := range configMaps {
		name := setOf(configMap)
		if set != "" && name != set {
			continue
		}
		seen, err := c.replica(ctx, configMap.Name)
		if err != nil {
			return nil, err
		}
		sets[name] = append(sets[name], seen)
		if member, ok := reportedMember(seen); ok {
			members = append(members, member)
		}
	}

	status := &Status{
		Namespace: c.observer.Management.Namespace(), Ready: len(sets) > 0,
		Warnings: c.watcherDown(ctx), Pools: []PoolStatus{},
		Waiting: slices.DeleteFunc(lifecycle.Explain(members, demands, time.Now()),
			func(lease contract.WaitingLease) bool { return set != "" && len(lease.Pools) == 0 }),
	}
	for name, replicas := range sets {
		pool := describePool(ctx, name, replicas, len(status.Warnings) == 0)
		status.Pools, status.Ready = append(status.Pools, pool), status.Ready && pool.Ready
	}
	slices.SortFunc(status.Pools, func(a, b PoolStatus) int { return cmp.Compare(a.Name, b.Name) })
	return status, nil
}

// reportedMember is as near to the watcher's own as its reports allow.
func reportedMember(seen *observe.Replica) (member lifecycle.Member, ok bool) {
	if seen.Exporter == nil {
		return member, false
	}
	status := contract.StatusOf(seen.Exporter)
	status.State = cmp.Or(status.State, contract.StateWaiting)
	member, ok = seen.Member(status, seen.Facts.Listing)
	member.Since, member.CameUp = status.Since, contract.LastAvailable(seen.Exporter)
	member.Wish.Awake = seen.Facts.Holds.Management
	return member, ok
}

func setOf(configMap *corev1.ConfigMap) string {
	if spec, err := kube.SpecOf(configMap); err == nil {
		return spec.Set
	}
	return configMap.Labels[contract.LabelSet]
}

func describePool(ctx context.Context, name string, replicas []*observe.Replica, watched bool) PoolStatus {
	// By index, since the names differ in nothing else.
	slices.SortStableFunc(replicas, func(a, b *observe.Replica) int {
		return cmp.Compare(len(a.Facts.Name), len(b.Facts.Name))
	})
	pool := PoolStatus{Name: name, Faulty: !watched, Images: describeImages(ctx, replicas)}
	var leased int32
	// A replica on standby is no surer to come up than one like it that has failed.
	wakeable, failed := map[string]contract.Scaling{}, map[string]bool{}
	for _, seen := range replicas {
		row := describeReplica(seen)
		alarm := alarmOf(seen)
		row.note(alarm)
		row.readConsole(ctx, seen)
		pool.Faulty = pool.Faulty || alarm != "" || row.State == contract.StateFailed
		pool.Replicas = append(pool.Replicas, row)
		awaitsImage := slices.ContainsFunc(row.Disks, func(d DiskStatus) bool { return d.Image != "" })
		switch {
		case seen.Lease != nil:
			leased++
		case seen.Spec == nil, seen.Exporter == nil, seen.Exporter.Disabled():
		case row.State == contract.StateFailed:
			failed[seen.Spec.Variant] = true
		case row.State == contract.StateAvailable && seen.Facts.Exporter.Leasable:
			pool.Ready = true
		case row.State == contract.StateStandby && seen.Facts.Listing == lifecycle.Listed && !awaitsImage:
			wakeable[seen.Spec.Variant] = seen.Spec.Scaling
		}
	}
	for variant, scaling := range wakeable {
		keepsNoneWarm := scaling.MinAvailableReplicas == 0 && leased >= scaling.MinReplicas
		if watched && keepsNoneWarm && !failed[variant] {
			pool.Ready = true
		}
	}
	return pool
}

// alarmOf is the watcher's, but for a failing import, which that tells of only for a replica that is awake.
func alarmOf(seen *observe.Replica) string {
	if seen.VM != nil {
		for _, disk := range seen.Facts.VM.Disks {
			if disk.Source.Problem != "" {
				return disk.Source.Problem
			}
		}
	}
	if seen.Exporter == nil {
		return ""
	}
	return contract.StatusOf(seen.Exporter).Alarm
}
