// Package finding is what jumpset says of its input: the kinds of finding, their
// severities, and how one is printed. It knows nothing of how a fault is found.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/jumpset/jumpset/internal/safe"
)

// Severity says whether a Finding stops the render.
type Severity string

// The severities. An Error cannot work or will go wrong. A Warning is a doubt that rests on
// what jumpset cannot see, or a value that does nothing. A Note is advice.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Ref identifies a Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

// String is Kind/name.
func (r Ref) String() string { return strings.Trim(r.Kind+"/"+r.Name, "/") }

// Group is the API group, which is empty for the core kinds.
func (r Ref) Group() string { return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group }

// Finding is one thing that is wrong with the input, or may be. File, Line,
// Object and Field are empty where they do not apply.
type Finding struct {
	Severity Severity `json:"severity"`
	// Code names the kind of finding, and never changes its meaning.
	Code    string `json:"code,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Object  Ref    `json:"object,omitzero"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// String is the finding on one line that is safe to print on a terminal.
func (f Finding) String() string {
	position := f.File
	if f.Line > 0 {
		position = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	var level string
	if f.Severity != Error {
		level = string(f.Severity)
	}
	parts := []string{position, level, f.Object.String(), f.Field, f.Message}
	line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
	if f.Remedy != "" {
		line += "; " + f.Remedy
	}
	if f.Code != "" {
		line += " [" + f.Code + "]"
	}
	return safe.Printable(line)
}

// List is findings, sorted by file and line.
type List []Finding

// HasErrors reports whether any finding stops the render.
func (findings List) HasErrors() bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// Sorted also takes the credentials out of any URL, since findings end up in logs.
func (findings List) Sorted() List {
	for i := range findings {
		f := &findings[i]
		f.Field, f.Message, f.Remedy = safe.Redact(f.Field), safe.Redact(f.Message), safe.Redact(f.Remedy)
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		if order := cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line); order != 0 {
			return order
		}
		return strings.Compare(a.String(), b.String())
	})
	return slices.Compact(findings)
}
