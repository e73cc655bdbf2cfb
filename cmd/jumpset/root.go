package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"
)

// run is the whole program. args starts with the name it was called by.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(commandLine(args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return exitCode(root.ExecuteContext(ctx), stderr)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "jumpset",
		Short:         "Put Jumpstarter's KubeVirt pools in Git",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	addGroup(root, "hosts", "Run under Argo CD, kustomize and kpt:", hostCommands()...)
	addGroup(root, "clusters", "Work with live clusters:", clusterCommands()...)
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, command := range commands {
		command.GroupID = id
		root.AddCommand(command)
	}
}
