package contract_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/golden"
)

const reference = `# States and reasons

<!-- Generated from internal/contract by make generate. -->

~jumpset status~ shows a state and a cause for each replica. With ~-o json~ it adds a reason, which programs can
match: a reason keeps its meaning, while the cause may be reworded. The Exporter has all three as the annotations
~gitops.jumpstarter.dev/state~, ~reason~ and ~cause~, beside ~alarm~ and ~since~.

In the table, ~EXPORTER~ is Jumpstarter's status, ~VM~ is KubeVirt's and ~DISKS~ is CDI's. A disk is ~(outdated)~ if Git
describes another, and an address is ~?~ while it is awaited.

## A replica's state
%s
## A replica's reason
%s
## Why a lease waits

"Its replica" is the one that could serve it soonest, after older leases.
%s`

func TestTheListOfStatesIsCurrent(t *testing.T) {
	golden.Check(t, "../../docs/reference/status.md", fmt.Sprintf(strings.ReplaceAll(reference, "~", "`"),
		tableOf(t, "status.go", "State"), tableOf(t, "reasons.go", "Reason"), tableOf(t, "queue.go", "WaitReason")))
}

// tableOf lists the constants of a type, each with its comment.
func tableOf(t *testing.T, file, typeName string) string {
	source, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ParseComments)
	require.NoError(t, err)
	table := "\n| Name | Meaning |\n|---|---|\n"
	for node := range ast.Preorder(source) {
		if constant, ok := node.(*ast.ValueSpec); ok && fmt.Sprint(constant.Type) == typeName {
			name := constant.Names[0].Name
			comment := strings.Join(strings.Fields(constant.Doc.Text()), " ")
			meaning, ok := strings.CutPrefix(comment, name+" means that ")
			require.True(t, ok, "start the comment on %s with `%[1]s means that`", name)
			table += fmt.Sprintf("| `%s` | %s%s |\n", strings.Trim(constant.Values[0].(*ast.BasicLit).Value, `"`),
				strings.ToUpper(meaning[:1]), meaning[1:])
		}
	}
	return table
}
