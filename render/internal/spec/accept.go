package spec

import (
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// AnnotationAccept lists the codes of the findings that a user accepts.
const AnnotationAccept = contract.Group + "/accept"

// Accepting returns the place of an object, accepting what its annotation lists.
func Accepting(object tree.At) tree.At {
	at := object.Key("metadata", "annotations", AnnotationAccept)
	names := finding.SplitCodes(at.Node().Value())
	for _, name := range names {
		switch c, known := finding.CodeNamed(name); {
		case !known:
			at.Report(finding.InvalidValue, tree.Quote(name)+" is not the code of a finding", suggestCode(name))
		case !c.Acceptable:
			at.Report(finding.InvalidValue, tree.Quote(name)+" is an error that cannot be accepted",
				"remove it, and correct the input")
		}
	}
	return object.Accepting(names)
}

func suggestCode(name string) string {
	names := finding.Names()
	if tree.Closest(name, names) == "" {
		return "copy it from the brackets that end the finding"
	}
	return tree.Suggest(name, names)
}
