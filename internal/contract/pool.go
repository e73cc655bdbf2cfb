package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// PoolKey holds the encoded Pool in its ConfigMap.
const PoolKey = "pool.json"

// PoolFormat is the version of Pool that this build writes and reads. A new optional
// field needs no new version.
const PoolFormat = 1

// PoolName names a set's ConfigMap. No replica's name has a dot.
func PoolName(set string) string { return "jumpset-pool." + Stem(set) }

// Pool is what concerns a whole set, and so must not be in any one replica. The watcher never
// holds its ConfigMap, so that changes in the very sync that drops a replica.
type Pool struct {
	Format int `json:"format"`
	// Replicas are the indexes that are in Git.
	Replicas []Range `json:"replicas"`
	// Suspended takes every replica out of service, after any lease.
	Suspended bool       `json:"suspended,omitempty"`
	Rollout   Rollout    `json:"rollout,omitzero"`
	Schedules []Schedule `json:"schedules,omitempty"`
	// Needs are the fields of its objects that not every supported target has.
	Needs []Need `json:"needs,omitempty"`
}

// Need is a field that came after the oldest KubeVirt or CDI that jumpset supports.
type Need struct {
	// Kind is VirtualMachine or DataVolume.
	Kind string `json:"kind"`
	// Field is a dotted path, with no step for a list.
	Field string `json:"field"`
	// Since is a project and its version, if that is known.
	Since string `json:"since,omitempty"`
}

// Rollout is how idle replicas move to what Git has.
type Rollout struct {
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// KeepPrevious is how long an image is kept after the last use of it.
	KeepPrevious metav1.Duration `json:"keepPrevious,omitzero"`
}

// AtOnce is how many of some idle replicas may be out of service for a rollout.
func (r Rollout) AtOnce(idle int) int {
	// The renderer has checked it.
	n, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(r.MaxUnavailable, new(intstr.FromString("25%"))), idle, false)
	return max(n, 1)
}

// Range is some indexes, both ends included.
type Range struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Ranges returns some ascending indexes as ranges.
func Ranges(indexes []int) (ranges []Range) {
	for _, index := range indexes {
		if last := len(ranges) - 1; last >= 0 && ranges[last].Last == index-1 {
			ranges[last].Last = index
		} else {
			ranges = append(ranges, Range{index, index})
		}
	}
	return ranges
}

// Lists says whether the replica with an index is in Git.
func (p *Pool) Lists(index int) bool {
	return slices.ContainsFunc(p.Replicas, func(r Range) bool { return r.First <= index && index <= r.Last })
}

// Encode returns the data of the pool's ConfigMap.
func (p *Pool) Encode() map[string]string {
	text, _ := json.MarshalIndent(p, "", "  ") // it has only numbers and text
	return map[string]string{PoolKey: string(text) + "\n"}
}

// DecodePool reads the text under PoolKey.
func DecodePool(text string) (*Pool, error) {
	var p Pool
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		return nil, fmt.Errorf("%s: %w", PoolKey, err)
	}
	if p.Format != PoolFormat {
		return nil, fmt.Errorf(
			"%s has format %d and this build reads %d: use the same jumpset release to render and to watch",
			PoolKey, p.Format, PoolFormat)
	}
	for i := range p.Schedules {
		if err := p.Schedules[i].compile(); err != nil {
			return nil, fmt.Errorf("%s: %w", PoolKey, err)
		}
	}
	return &p, nil
}
