package main

import (
	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/krm"
)

const execPluginFlag = "exec-plugin-config"

func newFnCommand() *cobra.Command {
	var pluginConfig string
	cmd := &cobra.Command{
		Use:   "fn",
		Short: "Run as a KRM function under kustomize or kpt",
		Long: `Fn reads a ResourceList on standard input, and writes one on standard output.

Under kustomize, it replaces sets and classes with what they render to. Under kpt, it
marks them as local, writes to generated/management and generated/target, and removes
its own stale files there. kpt gives it no line numbers; jumpset validate has them.

Its settings are the top-level fields of a gitops.jumpstarter.dev/v1alpha1 Render, or
the data of a ConfigMap. The other commands ignore them.

  cluster     management, target, or all, which is the default
  namespace   the namespace of sets and classes that have none
  target      with several target clusters, this one's credentials Secret
  strict      true makes warnings errors; kustomize hides a plugin's warnings
  allowEmpty  true accepts input with no pool`,
		Example: `  kpt fn eval my-package --exec "jumpset fn"
  kpt fn eval my-package --exec "jumpset fn" -- cluster=target strict=true`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			collectLessOften()
			var findings finding.List
			if pluginConfig != "" {
				findings, err = krm.RunPlugin(pluginConfig, cmd.InOrStdin(), cmd.OutOrStdout())
			} else {
				findings, err = krm.Run(cmd.InOrStdin(), cmd.OutOrStdout())
			}
			if err != nil {
				return err
			}
			// kustomize shows stderr, and not results.
			return reportFindings(cmd.ErrOrStderr(), findings)
		},
	}
	cmd.Flags().StringVar(&pluginConfig, execPluginFlag, "",
		"answer kustomize's exec-plugin protocol with this configuration")
	cmd.Flag(execPluginFlag).Hidden = true
	return cmd
}
