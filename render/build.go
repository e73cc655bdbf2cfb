package render

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/render/internal/canonical"
	"github.com/jumpset/jumpset/render/internal/management"
	"github.com/jumpset/jumpset/render/internal/patch"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/target"
)

const (
	// maxObjectBytes is what fits in the annotation that a client-side apply keeps.
	maxObjectBytes = 250 << 10
	maxOutputBytes = 256 << 20
)

// build makes the pools' objects. It does so even after an error, to find the
// names that collide.
func (r *run) build(pools []*spec.Pool, passed []passed) ([]Object, []Pool) {
	names := newNames(passed)
	patches := make([]patch.Set, len(pools))
	addresses, total := spec.Addresses{}, 0
	for i, pool := range pools {
		if total += pool.Replicas; total > spec.MaxReplicas {
			pool.SetAt.Key("spec", "maxReplicas").Error(
				fmt.Sprintf("this makes %d replicas, over the limit of %d in one run", total, spec.MaxReplicas), "lower it, or split the pools between applications")
			return nil, nil
		}
		addresses.Claim(pool)
		patches[i] = patch.Compile(pool, &r.reader)
	}
	if r.reader.Log.Failed() {
		clear(patches) // they would be blamed for faults in what they patch
	}

	var objects []Object
	var summaries []Pool
	room := maxOutputBytes
	for i, pool := range pools {
		b := poolBuilder{pool, patches[i], target.New(pool, patches[i].Apply)}
		first := b.replica(0)
		if !b.fits(first, &room) {
			continue
		}
		replicas := make([]replicaObjects, max(pool.Replicas, 1))
		replicas[0] = first
		inParallel(len(replicas)-1, func(n int) { replicas[n+1] = b.replica(n + 1) })
		patches[i].WarnUnmatched(pool.Name)

		shared := slices.Concat(encode(Target, b.target.Shared), encode(Management, []spec.Object{management.Pool(pool)}))
		names.claimPool(pool, shared, replicas)
		objects = append(objects, shared...)
		for _, replica := range replicas {
			objects = append(objects, replica.objects...)
		}
		summaries = append(summaries, summarize(pool, b.target.Shared, replicas))
	}
	return objects, summaries
}

type poolBuilder struct {
	pool    *spec.Pool
	patches patch.Set
	target  *target.Builder
}

// replicaObjects is what is kept of one replica once it has been encoded.
type replicaObjects struct {
	objects []Object
	// disks names its DataVolumes, which KubeVirt will create.
	disks  []string
	totals Totals
}

func (b poolBuilder) replica(index int) replicaObjects {
	replica := b.pool.Replica(index)
	remote, secrets := b.target.Replica(replica)
	local := management.Replica(b.pool, replica, secrets)
	for i := range local {
		local[i] = b.patches.Apply(local[i])
	}
	made := replicaObjects{objects: slices.Concat(encode(Target, remote), encode(Management, local)), totals: measure(remote)}
	for _, object := range remote {
		if vm, ok := object.(*kubevirtv1.VirtualMachine); ok {
			for _, template := range vm.Spec.DataVolumeTemplates {
				made.disks = append(made.disks, template.Name)
			}
		}
	}
	return made
}

// fits judges by one replica whether the whole pool is within the size limits.
func (b poolBuilder) fits(one replicaObjects, room *int) bool {
	for _, object := range one.objects {
		if len(object.JSON) > maxObjectBytes {
			b.pool.SetAt.Key("spec").Error(
				fmt.Sprintf("its %s would be %d KiB, and kubectl and Argo CD cannot apply more than %d", object.Kind, len(object.JSON)>>10, maxObjectBytes>>10),
				"shorten cloud-init, annotations or driver config; long user data can come from cloudInitNoCloud.secretRef")
			return false
		}
		*room -= len(object.JSON) * b.pool.Replicas
	}
	if *room < 0 {
		b.pool.SetAt.Key("spec", "maxReplicas").Error(
			fmt.Sprintf("the output would be over the limit of %d MiB", maxOutputBytes>>20), "lower it, or split the pools between applications")
	}
	return *room >= 0
}

func encode(cluster Cluster, typed []spec.Object) []Object {
	objects := make([]Object, len(typed))
	for i, object := range typed {
		apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
		objects[i] = Object{
			Ref:     Ref{APIVersion: apiVersion, Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()},
			Cluster: cluster, JSON: canonical.Object(object),
		}
	}
	return objects
}

// inParallel calls work for each number below n, on every core.
func inParallel(n int, work func(int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				work(int(i))
			}
		})
	}
	workers.Wait()
}
