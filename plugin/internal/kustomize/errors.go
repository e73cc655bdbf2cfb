package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/safe"
)

// quoting matches where the errors of kustomize and of its YAML parsers quote
// what may be a Secret.
var quoting = regexp.MustCompile(" with config: `.*`| `[^`]*`( into)|" +
	"( literal sources| invalid utf8 bytes| JSON patch| unknown anchor| invalid map key| unsupported map key| in object" +
	"| node contents| value:| cannot decode| must specify| illegally qualifies| patch: ).*")

func explain(err error) string {
	return safe.Redact(quoting.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "$1$2"))
}

// cannotBuild takes the layers that were being built, if any.
func cannotBuild(file string, err error, layers ...*layer) finding.List {
	remedy := "correct the kustomization"
	if slices.ContainsFunc(layers, (*layer).hasPatches) {
		remedy += "; if a patch is for an object that jumpset renders, " + patchRemedy
	}
	return fault(file, "kustomize cannot build this: "+explain(err), remedy)
}

func (l *layer) hasPatches() bool {
	//nolint:staticcheck // kustomize still applies them
	return len(l.Patches)+len(l.PatchesStrategicMerge)+len(l.PatchesJson6902) > 0
}

func fault(file, message, remedy string) finding.List {
	return finding.List{finding.Kustomization.At(file, "", message, remedy)}
}
