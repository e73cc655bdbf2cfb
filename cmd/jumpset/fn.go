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
		Long: `Read a ResourceList on standard input and write one on standard output.

Under kustomize, sets and classes are replaced by what they render to. Under kpt
they stay, and the output goes to generated/management and generated/target.

The configuration is a gitops.jumpstarter.dev/v1alpha1 Render or a ConfigMap,
with any of the keys cluster, target, namespace, strict and allowEmpty.`,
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
