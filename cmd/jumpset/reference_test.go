package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/test/golden"
)

func TestTheListOfCommandsIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Generated from each command's --help by make generate. -->\n")
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		help := jumpset(t, "", append(strings.Fields(path)[1:], "--help")...).stdout
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s```\n", path, help)
		for _, sub := range cmd.Commands() {
			describe(sub)
		}
	}
	describe(newRootCommand())
	golden.Check(t, "../../docs/reference/commands.md", page.String())
}
