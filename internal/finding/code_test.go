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
| Error | It cannot work. | Fails |
| Warning | It will go wrong on a cluster. | Fails |
| Note | Advice, or a doubt about input that may well work. | Passes |

## Accepting one

Where you know better, list the code on the set or the class. The finding is then left out.

~~~yaml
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
		title      string
		level      Severity
		acceptable bool
	}{
		{"Errors\n\nThese cannot be accepted.", Error, false},
		{"Errors by upstream's rules\n\nAccept one if your KubeVirt, CDI or Kubernetes has dropped the rule.", Error, true},
		{"Warnings", Warning, true},
		{"Notes", Note, true},
	} {
		page += "\n## " + section.title + "\n\n| Code | Meaning |\n|---|---|\n"
		for _, c := range Codes {
			if c.Severity == section.level && c.Acceptable == section.acceptable {
				page += fmt.Sprintf("| `%s` | %s |\n", c.Name, c.Meaning)
				listed[c.Name] = true
			}
		}
	}
	assert.Len(t, listed, len(Codes), "each code is listed, under a name of its own")
	golden.Check(t, "../../docs/findings.md", page)
}
