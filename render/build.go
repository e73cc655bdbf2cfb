package render

import (
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/parallel"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render/internal/identity"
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

// builtPool is a pool with its objects.
type builtPool struct {
	*spec.Pool
	// shared belong to the pool as a whole.
	shared   []Object
	replicas []builtReplica
	summary  Pool
}

// builtReplica is what is kept of one replica once it has been encoded.
type builtReplica struct {
	spec.Replica
	// warm says that it runs whenever it is awake.
	warm    bool
	objects []Object
	// disks names its DataVolumes, which KubeVirt will create.
	disks      []string
	totals     Totals
	identities []identity.Identity
}

func (p *builtPool) objects() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, replica := range slices.Concat([]builtReplica{{objects: p.shared}}, p.replicas) {
			for _, object := range replica.objects {
				if !yield(object) {
					return
				}
			}
		}
	}
}

// build makes the pools' objects. It does so even after an error, to find the
// names that collide.
func (r *run) build(pools []*spec.Pool, contents target.Contents) (built []*builtPool) {
	patches := make([][]patch.Set, len(pools))
	addresses, total := spec.Addresses{}, 0
	for i, pool := range pools {
		if total += max(pool.Replicas, pool.Ceiling); total > spec.MaxReplicas {
			pool.SetAt.Key("spec", "maxReplicas").Report(finding.Limit,
				fmt.Sprintf("this makes %d replicas, over the limit of %d in one run", total, spec.MaxReplicas),
				"lower it, or split the pools between applications")
			return nil
		}
		for _, variant := range pool.Variants {
			addresses.Claim(variant)
			patches[i] = append(patches[i], patch.Compile(variant, &r.budget))
		}
	}
	failed := r.log.Failed()
	room := maxOutputBytes
	for i, pool := range pools {
		if failed {
			clear(patches[i]) // they would be blamed for faults in what they patch
		}
		if made := buildPool(pool, patches[i], contents, &room); made != nil {
			built = append(built, made)
		}
	}
	if len(built) == len(pools) {
		patch.ReportUnmatched(slices.Concat(patches...))
	}
	return built
}

// variantBuilder makes the replicas that have one set of parameters.
type variantBuilder struct {
	pool    *spec.Pool
	patches patch.Set
	target  *target.Builder
}

// buildPool returns nil for a pool that is past a limit. It takes the pool's size
// from room.
func buildPool(pool *spec.Pool, patches []patch.Set, contents target.Contents, room *int) *builtPool {
	made := &builtPool{Pool: pool}
	var builders []variantBuilder
	var samples []Object
	for i, variant := range pool.Variants {
		b := variantBuilder{variant, patches[i], target.New(variant, patches[i].Apply, contents)}
		replicas := b.replicas(room)
		if replicas == nil {
			return nil
		}
		builders, made.replicas = append(builders, b), append(made.replicas, replicas...)
		samples = append(samples, replicas[0].objects...)
	}
	slices.SortFunc(made.replicas, func(a, b builtReplica) int { return a.Index - b.Index })

	var shared []spec.Built
	accounts, seen := made.accounts(), map[Ref]bool{}
	for _, b := range builders {
		for _, object := range slices.Concat(b.target.Images,
			b.target.CloneGrants(accounts), b.target.NetworkPolicy()) {
			if ref := refOf(object); !seen[ref] {
				seen[ref], shared = true, append(shared, object)
			}
		}
	}
	made.shared = encode(Target, shared)
	roster := management.Pool(pool, needsOf(append(samples, made.shared...)))
	made.shared = append(made.shared, encode(Management, []spec.Built{{Object: roster}})...)
	if !fits(pool, made.shared, room, 1) {
		return nil
	}
	made.summary = summarize(pool, shared, made.replicas)
	return made
}

// replicas returns nil if they are past a limit.
func (b variantBuilder) replicas(room *int) []builtReplica {
	made := make([]builtReplica, len(b.pool.Indexes))
	// The first shows most of what is too large, before the rest are made.
	made[0] = b.replica(b.pool.Indexes[0])
	if !fits(b.pool, made[0].objects, new(*room), len(made)) {
		return nil
	}
	var size atomic.Int64
	parallel.For(len(made)-1, func(n int) {
		if size.Load() <= int64(*room) {
			made[n+1] = b.replica(b.pool.Indexes[n+1])
			for _, object := range made[n+1].objects {
				size.Add(int64(len(object.JSON)))
			}
		}
	})
	for _, replica := range made {
		if !fits(b.pool, replica.objects, room, 1) {
			return nil
		}
	}
	return made
}

// accounts names the ServiceAccounts that patches have given the pool's VMs.
func (p *builtPool) accounts() (names []string) {
	if _, patched := p.ParamsAt.Find("serviceAccount"); !patched {
		return nil
	}
	for object := range p.objects() {
		if object.Kind != "VirtualMachine" {
			continue
		}
		for _, other := range refs.Objects(object.JSON, object.Namespace) {
			if other.Kind == "ServiceAccount" {
				names = append(names, other.Name)
			}
		}
	}
	return names
}

func (b variantBuilder) replica(index int) builtReplica {
	replica := b.pool.Replica(index)
	remote, secrets := b.target.Replica(replica)
	var local []spec.Built
	for _, object := range management.Replica(b.pool, replica, secrets) {
		local = append(local, b.patches.Apply(spec.Built{Object: object}, &replica))
	}
	made := builtReplica{
		Replica: replica, warm: b.pool.Params.PowerOn,
		objects: slices.Concat(encode(Target, remote), encode(Management, local)),
		totals:  measure(remote), identities: identity.Of(remote),
	}
	for _, object := range remote {
		if vm, ok := object.Object.(*kubevirtv1.VirtualMachine); ok {
			for _, template := range vm.Spec.DataVolumeTemplates {
				made.disks = append(made.disks, template.Name)
			}
		}
	}
	return made
}

// fits reports whether so many copies of some objects are within the size limits.
func fits(pool *spec.Pool, objects []Object, room *int, copies int) bool {
	for _, object := range objects {
		if len(object.JSON) > maxObjectBytes {
			pool.SetAt.Key("spec").Report(finding.Limit,
				fmt.Sprintf("its %s would be %d KiB, and kubectl and Argo CD cannot apply more than %d",
					object.Kind, len(object.JSON)>>10, maxObjectBytes>>10),
				"shorten cloud-init, annotations or driver config; long user data can come from cloudInitNoCloud.secretRef")
			return false
		}
		*room -= len(object.JSON) * copies
	}
	if *room < 0 {
		pool.SetAt.Key("spec", "maxReplicas").Report(finding.Limit,
			fmt.Sprintf("the output would be over the limit of %d MiB", maxOutputBytes>>20),
			"lower it, or split the pools between applications")
	}
	return *room >= 0
}

func encode(cluster Cluster, built []spec.Built) []Object {
	objects := make([]Object, len(built))
	for i, object := range built {
		objects[i] = Object{Ref: refOf(object), Cluster: cluster, JSON: object.JSON()}
	}
	return objects
}

func refOf(object spec.Built) Ref {
	apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return Ref{APIVersion: apiVersion, Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}
