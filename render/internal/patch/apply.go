package patch

import (
	"fmt"
	"reflect"
	"sync/atomic"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// maxCopied stops copy operations from doubling an object over and over.
const maxCopied = 1 << 20

// step is an object after one patch.
type step struct {
	patch *patch
	data  []byte
}

// Apply returns object with its patches, or object itself if it has none or
// they are at fault. replica is nil for an object of the whole pool. It is safe
// for concurrent use.
func (s Set) Apply(object spec.Built, replica *spec.Replica) spec.Built {
	var steps []step
	// fixed says that the object's peers in other replicas get the very same patches.
	fixed, matched := replica != nil, []byte{}
	for i, e := range s {
		p := e.of(object, replica)
		if p == nil {
			continue
		}
		if steps == nil {
			steps = []step{{data: object.JSON()}}
		}
		fixed, matched = fixed && !e.perReplica, fmt.Append(matched, i, " ")
		if data, ok := p.apply(steps[len(steps)-1].data, object); ok {
			steps = append(steps, step{p, data})
		}
	}
	if len(steps) < 2 {
		return object
	}
	// Only the end result counts: one patch may add a disk, and the next its volume.
	o := original{object, steps[0].data, s[0].At.Accepted()}
	after := steps[len(steps)-1].data
	peers := new(atomic.Int32)
	if fixed {
		peers = s[0].peers.of(object, replica, string(matched), after)
	}
	if peers.Load() >= enoughPeers {
		if patched, ok := o.decodeQuickly(after); ok {
			return patched
		}
	}
	patched, problems := o.examine(after)
	if fixed && len(problems) == 0 && o.sameQuickly(after, patched) {
		peers.Add(1)
	}
	failed := problems.HasErrors()
	if o.blame(steps, problems); failed {
		return object
	}
	return patched
}

func (p *patch) apply(data []byte, object spec.Built) ([]byte, bool) {
	at := p.at.Key("patch")
	if p.merge != nil {
		merged, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(data,
			p.merge, mergeRules{reflect.TypeOf(object.Object).Elem()})
		if err != nil {
			// The library's message may quote the object, and so a secret.
			at.Report(finding.PatchInvalid, "the patch cannot be merged into the "+object.Kind(),
				"check that maps and lists are where the API has them, and that each list item has its key, such as name")
		}
		return merged, err == nil
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = maxCopied / int64(len(p.operations)+1)
	for i, operation := range p.operations {
		var err error
		if data, err = (jsonpatch.Patch{operation}).ApplyWithOptions(data, options); err != nil {
			path, _ := operation.Path()
			at.Report(finding.PatchInvalid,
				fmt.Sprintf("operation %d, %s at %s, does not apply to the %s",
					i+1, operation.Kind(), tree.Quote(path), object.Kind()),
				"compare the path with the output of jumpset render; add needs the parent to exist")
			return nil, false
		}
	}
	return data, true
}

// mergeRules are those of a Go type. Below a field that it lacks, maps merge and
// lists are replaced.
type mergeRules struct{ of reflect.Type }

func (r mergeRules) Name() string { return r.of.String() }

func (r mergeRules) LookupPatchMetadataForStruct(
	key string,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return tolerate(strategicpatch.PatchMetaFromStruct{T: r.of}.LookupPatchMetadataForStruct(key))
}

func (r mergeRules) LookupPatchMetadataForSlice(
	key string,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return tolerate(strategicpatch.PatchMetaFromStruct{T: r.of}.LookupPatchMetadataForSlice(key))
}

func tolerate(
	inner strategicpatch.LookupPatchMeta, meta strategicpatch.PatchMeta, unknown error,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	rules := mergeRules{reflect.TypeFor[struct{}]()}
	if unknown == nil {
		rules.of = inner.(strategicpatch.PatchMetaFromStruct).T
	}
	return rules, meta, nil
}
