package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/install"
	"github.com/jumpset/jumpset/plugin/argocd"
	"github.com/jumpset/jumpset/plugin/krm"
)

func newInstallCommand() *cobra.Command {
	return commandGroup("install", "Copy this program to where a host will find it", "  jumpset install kustomize",
		newInstallKustomizeCommand(), newInstallArgoCDCommand())
}

func newInstallKustomizeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "kustomize",
		Short: "Install this program as a kustomize exec plugin",
		Long: `This copies the program into $KUSTOMIZE_PLUGIN_HOME, or else kustomize's usual plugin
folder. kustomize and kubectl then run it under --enable-alpha-plugins. Run this
again after each upgrade.`,
		Example: `  jumpset install kustomize
  KUSTOMIZE_PLUGIN_HOME=/opt/kustomize/plugin jumpset install kustomize`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := krm.PluginPath()
			if err := install.Self(path); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "installed", path)
			return nil
		},
	}
}

func newInstallArgoCDCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "argocd DIR",
		Short: "Write this program and its plugin.yaml for a sidecar with another image",
		Long: `This writes DIR/jumpset and DIR/plugin.yaml. On OpenShift GitOps, an init container
runs it to fill a volume for a sidecar that has Argo CD's own image.`,
		Example: "  jumpset install argocd /jumpset",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			manifest, err := argocd.Manifest()
			if err != nil {
				return err
			}
			if err := install.Self(filepath.Join(args[0], "jumpset")); err != nil {
				return err
			}
			if err := install.File(filepath.Join(args[0], "plugin.yaml"), manifest, 0o644); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "installed jumpset and plugin.yaml in", args[0])
			return nil
		},
	}
}
