package main

import (
	"context"
	"fmt"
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
		Use:   "jumpset",
		Short: "Put Jumpstarter's KubeVirt pools in Git",
		Long: `jumpset turns Jumpstarter ExporterSets and VirtualTargetClasses into the KubeVirt
VMs, Services and exporter Deployments that Argo CD syncs to two clusters.

Exit codes: 0 fine, 1 the input or the state is at fault, 2 jumpset could not run.`,
		Example: `  jumpset init pools/fedora
  jumpset validate -f pools/fedora/pool
  jumpset render -f pools/fedora/pool --cluster target`,
		Version:       versionLine(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newVersionCommand())
	addGroup(root, "input", "Write, render and review pools:", newInitCommand(), newRenderCommand(),
		newValidateCommand(), newDiffCommand(), newSchemaCommand(), newImagesCommand())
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
