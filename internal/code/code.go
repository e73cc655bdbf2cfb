// Package code names the kinds of finding, and gives each its level. Users write
// these names in Git, so none may be removed or change its meaning. The package
// knows nothing of how a fault is found.
package code

import "strings"

// Level is a finding's weight, in the words of render.Severity.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

// Code is one kind of finding.
type Code struct {
	Name  string
	Level Level
	// Acceptable says that the accept annotation may name it.
	Acceptable bool
	Meaning    string
}

// All lists the codes in the order of the manual.
var All []Code

// Named returns the code with a name.
func Named(name string) (Code, bool) {
	for _, c := range All {
		if c.Name == name {
			return c, true
		}
	}
	return Code{}, false
}

// Split returns the names in the value of an accept annotation.
func Split(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func define(c Code) Code {
	All = append(All, c)
	return c
}

func fault(name, meaning string) Code { return define(Code{name, Error, false, meaning}) }

// rule is an error by somebody else's rule, which their next release may drop.
func rule(name, meaning string) Code { return define(Code{name, Error, true, meaning}) }

func warning(name, meaning string) Code { return define(Code{name, Warning, true, meaning}) }

func note(name, meaning string) Code { return define(Code{name, Note, true, meaning}) }
