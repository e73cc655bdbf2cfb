package finding

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/test/golden"
)

const introduction = `# Findings

<!-- Generated from internal/finding by make generate. -->

All findings come at once, on standard error, each with its file, line, object, field, remedy and
code. ~jumpset validate -o json~ and ~-o github~ give them to programs. A code never changes its meaning.

| Level | Means | Under ~--strict~ |
|---|---|---|
| Error | It cannot work, or will go wrong. | Fails |
| Warning | It may go wrong, depending on what jumpset cannot see, or a value does nothing. | Fails |
| Note | Advice. | Passes |

## Accepting one

Where you know better, list the code on the set or the class. The finding is then left out.

~~~yaml
kind: ExporterSet
metadata:
  annotations:
    gitops.jumpstarter.dev/accept: patch-new-field, machine-type
~~~

A class accepts for all its sets, and a set for itself, even where the value is written in its class.
An object that passes through takes the annotation too, for findings on its own lines.
`

func TestTheListOfCodesIsCurrent(t *testing.T) {
	page := strings.ReplaceAll(introduction, "~", "`")
	listed := map[string]bool{}
	for _, section := range []struct {
		title                string
		level                Severity
		acceptable, upstream bool
	}{
		{"Errors\n\nThese cannot be accepted.", Error, false, false},
		{"Errors by upstream's rules\n\nAccept one if your KubeVirt, CDI or Kubernetes has dropped the rule.", Error, true, true},
		{"Errors that a cluster would not notice\n\nAccept one if you mean what you wrote.", Error, true, false},
		{"Warnings", Warning, true, false},
		{"Notes", Note, true, false},
	} {
		page += "\n## " + section.title + "\n\n| Code | Meaning |\n|---|---|\n"
		for _, c := range Codes {
			if c.Severity == section.level && c.Acceptable == section.acceptable && c.Upstream == section.upstream {
				page += fmt.Sprintf("| `%s` | %s |\n", c.Name, c.Meaning)
				listed[c.Name] = true
			}
		}
	}
	assert.Len(t, listed, len(Codes), "each code is listed, under a name of its own")
	golden.Check(t, "../../docs/reference/findings.md", page)
}
