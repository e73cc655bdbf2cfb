package patch

import (
	"fmt"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/canonical"
	"github.com/jumpset/jumpset/render/internal/shape"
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
// they are at fault. It is safe for concurrent use.
func (s Set) Apply(object spec.Object) spec.Object {
	var steps []step
	for _, p := range s {
		if !p.selects(object) {
			continue
		}
		p.matched.Store(true)
		if steps == nil {
			steps = []step{{data: canonical.Object(object)}}
		}
		if data, ok := p.apply(steps[len(steps)-1].data, object); ok {
			steps = append(steps, step{p, data})
		}
	}
	if len(steps) < 2 {
		return object
	}
	// Only the end result counts: one patch may add a disk, and the next its volume.
	patched, problems := examine(object, steps[0].data, steps[len(steps)-1].data)
	failed := slices.ContainsFunc(problems, tree.Problem.Fails)
	if blame(object, steps, problems); failed {
		return object
	}
	return patched
}

func (p *patch) apply(data []byte, object spec.Object) ([]byte, bool) {
	at := p.at.Key("patch")
	if p.merge != nil {
		merged, err := strategicpatch.StrategicMergePatch(data, p.merge, object)
		if err != nil {
			// The library's message may quote the object, and so a secret.
			at.Error("the patch cannot be merged into the "+kindOf(object), "check that maps and lists are where the API has them, and that each list item has its key, such as name")
		}
		return merged, err == nil
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = maxCopied / int64(len(p.operations)+1)
	for i, operation := range p.operations {
		var err error
		if data, err = (jsonpatch.Patch{operation}).ApplyWithOptions(data, options); err != nil {
			path, _ := operation.Path()
			at.Error(fmt.Sprintf("operation %d, %s at %s, does not apply to the %s", i+1, operation.Kind(), tree.Quote(path), kindOf(object)),
				"compare the path with the output of jumpset render; add needs the parent to exist")
			return nil, false
		}
	}
	return data, true
}

// examine decodes a patched object and finds all that is wrong with it.
func examine(like spec.Object, before, after []byte) (spec.Object, []tree.Problem) {
	log := &tree.Log{}
	documents, _ := tree.Parse(after)
	var root *tree.Node
	if len(documents) == 1 {
		root = (&tree.Reader{Log: log}).Read("", documents[0], false)
	}
	if root == nil {
		return like, []tree.Problem{{Level: tree.Error, Message: "nothing usable is left of the object", Remedy: "patch fields, not the whole object"}}
	}
	at := log.At(root)
	patched := reflect.New(reflect.TypeOf(like).Elem()).Interface().(spec.Object)
	shape.Decode(at, patched)
	if !log.Failed() {
		checkContract(at, kindOf(like), before, canonical.Object(patched))
	}
	if !log.Failed() {
		admit(at, patched)
	}
	return patched, log.Problems()
}

func admit(at tree.At, object spec.Object) {
	switch o := object.(type) {
	case *kubevirtv1.VirtualMachine:
		admission.VirtualMachine(o, admission.OriginOf(at))
	case *cdiv1.DataVolume:
		admission.DataVolume(&o.Spec, at.Key("spec"))
	case *corev1.Service:
		admission.Service(&o.Spec, at.Key("spec"))
	case *appsv1.Deployment:
		admission.Pod(&o.Spec.Template.Spec, at.Key("spec", "template", "spec"))
	}
}

// blame reports each problem at the patch since which it has been there.
func blame(object spec.Object, steps []step, problems []tree.Problem) {
	for i := len(steps) - 1; i > 0 && len(problems) > 0; i-- {
		_, earlier := examine(object, steps[0].data, steps[i-1].data)
		problems = slices.DeleteFunc(problems, func(problem tree.Problem) bool {
			old := slices.ContainsFunc(earlier, func(e tree.Problem) bool { return e.Field == problem.Field && e.Message == problem.Message })
			if !old || (i == 1 && problem.Fails()) {
				relay(steps[i].patch.at.Key("patch"), "in the patched "+kindOf(object)+", ", problem)
			}
			return !old
		})
	}
}

// relay reports at a patch a problem with its text or its result.
func relay(at tree.At, prefix string, problem tree.Problem) {
	if problem.Field != "" {
		prefix += problem.Field + ": "
	}
	at.Relay(prefix, problem)
}

func kindOf(object spec.Object) string { return object.GetObjectKind().GroupVersionKind().Kind }
