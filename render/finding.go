package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/code"
	"github.com/jumpset/jumpset/internal/redact"
	"github.com/jumpset/jumpset/internal/terminal"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Severity says whether a Finding stops the render.
type Severity string

// The severities. An Error cannot work, and a Warning will go wrong on a cluster.
// A Note is advice, or a doubt about input that may well work.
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
	return terminal.Printable(redact.URLs(line))
}

// Findings are sorted by file and line.
type Findings []Finding

// HasErrors reports whether any finding stops the render.
func (findings Findings) HasErrors() bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// fault is an error that is about no object.
func fault(c code.Code, file, field, message, remedy string) Finding {
	return Finding{Severity: Error, Code: c.Name, File: file, Field: field, Message: message, Remedy: remedy}
}

func findingsOf(log *tree.Log) Findings {
	var findings Findings
	for _, p := range log.Problems() {
		findings = append(findings, Finding{
			Severity: Severity(p.Code.Level), Code: p.Code.Name, File: p.File, Line: p.Line, Object: Ref(*p.Object),
			Field: p.Field, Message: p.Message, Remedy: p.Remedy,
		})
	}
	return findings
}

// sorted also takes the credentials out of any URL, since findings end up in logs.
func (findings Findings) sorted() Findings {
	for i := range findings {
		f := &findings[i]
		f.Field, f.Message, f.Remedy = redact.URLs(f.Field), redact.URLs(f.Message), redact.URLs(f.Remedy)
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		if order := cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line); order != 0 {
			return order
		}
		return strings.Compare(a.String(), b.String())
	})
	return slices.Compact(findings)
}
