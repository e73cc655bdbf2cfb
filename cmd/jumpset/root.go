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
		Long: `jumpset renders Jumpstarter's ExporterSets and VirtualTargetClasses into KubeVirt
VMs and their exporters, for Argo CD to sync. Its watcher gives each lease a clean VM.

Every command exits 0 on success, 1 if the input or a cluster's state is at fault,
and 2 if it could not run, as with a wrong flag or an unreachable cluster.`,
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
