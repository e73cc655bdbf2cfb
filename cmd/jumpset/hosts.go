package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/plugin/krm"
)

// hostCommands are those that Argo CD, kustomize and kpt run or need.
func hostCommands() []*cobra.Command {
	return []*cobra.Command{newFnCommand(), newArgoCDCommand(), newHealthCommand(), newInstallCommand()}
}

// commandLine returns the arguments to parse. kustomize runs its exec plugin
// under another name, with no command and a file as the first argument.
func commandLine(args []string) []string {
	if filepath.Base(args[0]) == krm.PluginName {
		return append([]string{"fn", "--" + execPluginFlag}, args[1:]...)
	}
	return args[1:]
}

// commandGroup returns a command that only holds others. Unlike cobra's own, it
// fails on a misspelt one: Argo CD would take help and exit 0 for manifests.
func commandGroup(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("%s needs a command: see `jumpset %[1]s --help`", use)
		},
	}
	group.AddCommand(commands...)
	return group
}
