package render

import (
	"bytes"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// MaxInputBytes is the most input that one run takes.
const MaxInputBytes = 32 << 20

// Document is one input object.
type Document struct {
	// File is the name that findings give.
	File string
	Node *yaml.RNode
	// NoLines says that Node's line numbers are not those of File.
	NoLines bool
	// Sources may hold the documents that a build made Node from. With NoLines,
	// findings then point into those.
	Sources []Document
}

// Parse splits YAML or JSON into documents, with the items of a List in place of
// the List. It reports text that does not parse or is past a limit, and leaves
// all other faults to Render.
func Parse(file string, data []byte) ([]Document, finding.List) {
	if len(data) > MaxInputBytes {
		return nil, finding.List{finding.Limit.At(file, "",
			fmt.Sprintf("the input is over the limit of %d MiB", MaxInputBytes>>20), "split it between applications")}
	}
	if CountLines(data) > MaxLines {
		return nil, finding.List{finding.Limit.At(file, "", TooManyLines, "split it between applications")}
	}
	nodes, err := tree.Parse(data)
	if err != nil {
		return nil, finding.List{{
			Severity: finding.Error, Code: finding.Syntax.Name, File: file, Line: max(err.Line, 1),
			Message: "not valid YAML or JSON: " + err.Message, Remedy: syntaxRemedy(err.Message, data),
		}}
	}
	var documents []Document
	log, budget := &tree.Log{}, tree.Budget{}
	for _, node := range nodes {
		// Callers may hand these nodes to code that expands aliases without a limit.
		if !budget.Admits(log, file, node.Line, node) {
			return nil, log.Findings()
		}
		for _, item := range OpenList(node) {
			documents = append(documents, Document{File: file, Node: yaml.NewRNode(item)})
		}
	}
	return documents, nil
}

// syntaxRemedy knows the slips that the parser's own message hides.
func syntaxRemedy(message string, data []byte) string {
	switch {
	case strings.Contains(message, "UTF-8"), strings.Contains(message, "control characters"):
		return "save the file as UTF-8 text"
	case strings.Contains(message, "anchor"):
		return "define the anchor earlier in the file, or quote a value that starts with *"
	}
	for _, slip := range [][2]string{
		{"\u00a0", "replace the no-break space"}, {"\n```", "remove the Markdown fence"},
		{"\n\t", "indent with spaces, not the tab"},
	} {
		if before, _, found := bytes.Cut(append([]byte("\n"), data...), []byte(slip[0])); found {
			return fmt.Sprintf("%s on line %d", slip[1], bytes.Count(before, []byte("\n"))+strings.Count(slip[0], "\n"))
		}
	}
	return "check the indentation and the quoting here and just below"
}
