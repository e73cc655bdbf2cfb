package finding

import "strings"

// Code is one kind of finding. Users write these names in Git, so none may be removed
// or change its meaning.
type Code struct {
	Name     string
	Severity Severity
	// Acceptable says that the accept annotation may name it.
	Acceptable bool
	// Upstream says that it is an error by a rule of KubeVirt, CDI or Kubernetes.
	Upstream bool
	Meaning  string
}

// Codes lists the codes in the order of the manual.
var Codes []Code

// CodeNamed returns the code with a name.
func CodeNamed(name string) (Code, bool) {
	for _, c := range Codes {
		if c.Name == name {
			return c, true
		}
	}
	return Code{}, false
}

// Names are those of all the codes.
func Names() (names []string) {
	for _, c := range Codes {
		names = append(names, c.Name)
	}
	return names
}

// SplitCodes returns the names in the value of an accept annotation.
func SplitCodes(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func define(c Code) Code {
	Codes = append(Codes, c)
	return c
}

func fault(name, meaning string) Code {
	return define(Code{Name: name, Severity: Error, Meaning: meaning})
}

// rule is an error by somebody else's rule, which their next release may drop.
func rule(name, meaning string) Code {
	return define(Code{Name: name, Severity: Error, Acceptable: true, Upstream: true, Meaning: meaning})
}

func acceptable(severity Severity) func(name, meaning string) Code {
	return func(name, meaning string) Code {
		return define(Code{Name: name, Severity: severity, Acceptable: true, Meaning: meaning})
	}
}

var mistake, warning, note = acceptable(Error), acceptable(Warning), acceptable(Note)

// At returns a finding of this kind that is about no object.
func (c Code) At(file, field, message, remedy string) Finding {
	return Finding{Severity: c.Severity, Code: c.Name, File: file, Field: field, Message: message, Remedy: remedy}
}
