package patch

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// original is an object before its patches.
type original struct {
	spec.Built
	data []byte
	// accepted names the codes that its pool accepts.
	accepted []string
}

// examine decodes a patched object and finds all that is wrong with it.
func (o original) examine(after []byte) (spec.Built, finding.List) {
	var root *tree.Node
	var log *tree.Log
	if documents, _ := tree.Parse(after); len(documents) == 1 {
		root, log = tree.Embedded(documents[0], nil)
	}
	if root == nil {
		return o.Built, finding.List{{
			Severity: finding.Error, Code: finding.PatchInvalid.Name,
			Message: "nothing usable is left of the object",
			Remedy:  "patch fields, not the whole object",
		}}
	}
	at := log.At(root).Accepting(o.accepted)
	patched := o.blank()
	shape.Decoder{Unlisted: finding.PatchValue, Unknown: func(field tree.At, known []string) {
		if value := field.Node(); value.Kind != tree.Null {
			patched.Newer = append(patched.Newer, spec.Field{Path: value.Pointer(), Value: value.JSON()})
			doubt(field, known)
		}
	}}.Decode(at, patched.Object)
	if !log.Failed() {
		checkContract(at, o.Kind(), o.data, patched.JSON())
	}
	if !log.Failed() {
		admit(at, patched.Object)
	}
	return patched, log.Findings()
}

// blank is an empty object of the same kind.
func (o original) blank() spec.Built {
	return spec.Built{Object: reflect.New(reflect.TypeOf(o.Object).Elem()).Interface().(spec.Object)}
}

// doubt reports a field that the Go types lack. Words as short as sev and snp are
// all much alike.
func doubt(field tree.At, known []string) {
	name := field.Node().Key
	if closest := tree.Closest(name, known); closest != "" && (len(name) > 3 || strings.EqualFold(name, closest)) {
		field.Reject(finding.PatchMisspelt, "unknown field", tree.Suggest(name, known))
		return
	}
	field.Reject(finding.PatchNewField, "unknown field, which is rendered unchecked",
		"check its place and its spelling; if your cluster has it, put "+spec.AnnotationAccept+": "+
			finding.PatchNewField.Name+" among the annotations of the set or the class")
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
func (o original) blame(steps []step, problems finding.List) {
	for i := len(steps) - 1; i > 0 && len(problems) > 0; i-- {
		_, earlier := o.examine(steps[i-1].data)
		problems = slices.DeleteFunc(problems, func(problem finding.Finding) bool {
			old := slices.ContainsFunc(earlier, func(e finding.Finding) bool {
				return e.Field == problem.Field && e.Message == problem.Message
			})
			if !old || (i == 1 && problem.Severity == finding.Error) {
				relay(steps[i].patch.at.Key("patch"), "in the patched "+o.Kind()+", ", problem)
			}
			return !old
		})
	}
}

// relay reports at a patch a problem with its text or its result.
func relay(at tree.At, prefix string, problem finding.Finding) {
	if problem.Field != "" {
		prefix += problem.Field + ": "
	}
	code, _ := finding.CodeNamed(problem.Code)
	at.Report(code, prefix+problem.Message, problem.Remedy)
}
