package kustomize

import (
	"regexp"
	"strings"

	"github.com/jumpset/jumpset/internal/code"
	"github.com/jumpset/jumpset/internal/redact"
	"github.com/jumpset/jumpset/render"
)

// quoting matches where the errors of kustomize and of its YAML parsers quote
// what may be a Secret.
var quoting = regexp.MustCompile(" with config: `.*`| `[^`]*`( into)|" +
	"( literal sources| invalid utf8 bytes| JSON patch| unknown anchor| invalid map key| unsupported map key| in object" +
	"| node contents| value:| cannot decode| must specify| illegally qualifies| patch: ).*")

func explain(err error) string {
	return redact.URLs(quoting.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "$1$2"))
}

// unmatchedPatch matches kustomize's errors for a patch that names an object which it lacks.
var unmatchedPatch = regexp.MustCompile("no matches for Id|no resource matches")

func cannotBuild(file string, err error) render.Findings {
	remedy := "correct the kustomization"
	if unmatchedPatch.MatchString(err.Error()) {
		remedy = "correct the patch's kind and name; if it is for an object that jumpset renders, " + patchRemedy
	}
	return fault(file, "kustomize cannot build this: "+explain(err), remedy)
}

func fault(file, message, remedy string) render.Findings {
	return render.Findings{{Severity: render.Error, Code: code.Kustomization.Name, File: file, Message: message, Remedy: remedy}}
}
