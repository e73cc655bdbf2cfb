package diff

import (
	"maps"
	"slices"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render"
)

// holdsData are the kinds whose removal deletes a disk, or may.
var holdsData = []string{
	"DataVolume", "PersistentVolume", "PersistentVolumeClaim", "VolumeSnapshot", "VirtualMachineSnapshot",
}

// use is what an object is to the pools.
type use int

const (
	unused use = iota
	// byPools is named by a VM, a disk or an exporter's pod.
	byPools
	asCredentials
)

type usedObject struct {
	cluster render.Cluster
	refs.Object
}

func (s side) uses() map[usedObject]use {
	uses := map[usedObject]use{}
	for _, o := range s.objects {
		if o.pool == "" {
			continue
		}
		for _, other := range refs.Objects(o.JSON, o.Namespace) {
			key := usedObject{o.Cluster, other}
			uses[key] = max(uses[key], byPools)
		}
		if o.Kind == "ConfigMap" {
			uses[usedObject{o.Cluster, refs.As("Secret", o.Namespace, o.get(credentialsPath).Str)}] = asCredentials
			caBundle := refs.As("ConfigMap", o.Namespace, o.get(replicaConfig+"caBundle.name").Str)
			uses[usedObject{o.Cluster, caBundle}] = byPools
		}
	}
	return uses
}

// explainOther is for an object that passes through. uses are those of the new side.
func explainOther(old, now *object, uses func() map[usedObject]use) note {
	if old == nil {
		return note{effect: Harmless, summary: "added"}
	}
	used := uses()[usedObject{old.Cluster, refs.As(old.Kind, old.Namespace, old.Name)}]
	if now == nil {
		return explainRemovedOther(old, used)
	}
	if notes := append(explainRefusal(old, now), explainApplication(old, now)...); len(notes) > 0 {
		return notes[0]
	}
	const content = "[data,stringData]"
	switch {
	case used == asCredentials && old.get(content).Raw != now.get(content).Raw:
		return note{
			effect:  LosesCapacity,
			summary: "a pool's credentials change; unless the new ones reach the same cluster, it finds no VMs",
		}
	case now.Kind == "NetworkPolicy" && old.get("spec").Raw != now.get("spec").Raw:
		return note{effect: WeakensIsolation, summary: "its rules change, which may let more in or out"}
	case now.Kind == "VirtualMachine", used == byPools && now.Cluster == render.Target:
		return note{effect: AtNextPowerOn, summary: "changed"}
	default:
		return note{effect: Harmless, summary: "changed; jumpset cannot tell what that means"}
	}
}

func explainRemovedOther(old *object, used use) note {
	switch {
	case old.kept():
		return note{effect: Harmless, summary: "left in the cluster, since it has Prune=false"}
	case old.Kind == "Namespace":
		return note{effect: LosesData, summary: "deleted, with every VM and disk in it"}
	case slices.Contains(holdsData, old.Kind):
		return note{
			effect: LosesData, summary: "deleted with its data", disks: []string{contract.Ref(old.Namespace, old.Name)},
		}
	case old.Kind == "VirtualMachine" && len(disksOf(old)) > 0:
		return note{effect: LosesData, summary: "deleted with its data", disks: slices.Sorted(maps.Keys(disksOf(old)))}
	case used != unused:
		return note{effect: LosesCapacity, summary: "deleted, although a pool still names it"}
	case slices.Contains([]string{"VirtualMachine", "Exporter", "ExporterSet"}, old.Kind):
		return note{effect: LosesCapacity, summary: "deleted"}
	case old.Kind == "NetworkPolicy":
		return note{effect: WeakensIsolation, summary: "deleted, so what it closed is open"}
	case old.syncsPools():
		return explainRemovedApplication(old)
	default:
		return note{effect: Harmless, summary: "removed; jumpset cannot tell what depends on it"}
	}
}
