package main

import (
	"os"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/plugin/argocd"
	"github.com/jumpset/jumpset/render"
)

func newArgoCDCommand() *cobra.Command {
	return commandGroup("argocd", "Run as an Argo CD plugin, or print its health checks",
		"  ARGOCD_ENV_CLUSTER=target jumpset argocd generate\n  jumpset argocd config",
		newGenerateCommand(), newConfigCommand())
}

func newGenerateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "generate",
		Short: "Render the current directory for an Argo CD Application",
		Long: `Render the current directory, plain or kustomized, as Argo CD asks.

The parameters are cluster (required), namespace, strict and allowEmpty. They
come from ARGOCD_APP_PARAMETERS, or from ARGOCD_ENV_CLUSTER and the like.
Nothing is read above the repository's root, which ARGOCD_APP_SOURCE_PATH implies.`,
		Example: `  # What the target cluster's Application would get:
  cd pools/fedora
  ARGOCD_APP_SOURCE_PATH=pools/fedora ARGOCD_ENV_CLUSTER=target jumpset argocd generate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			collectLessOften()
			result, err := argocd.Generate(os.Environ())
			if err != nil {
				return err
			}
			if err := reportFindings(cmd.ErrOrStderr(), result.Findings); err != nil {
				return err
			}
			return render.WriteYAML(cmd.OutOrStdout(), result.Objects)
		},
	}
}

func newConfigCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "Print the argocd-cm keys that hold the health checks",
		Long: `Print the health checks as a patch for Argo CD's argocd-cm ConfigMap. Patch
with it; applying it would remove the ConfigMap's other keys.`,
		Example: `  jumpset argocd config > health.yaml
  kubectl -n argocd patch configmap argocd-cm --patch-file health.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			patch := corev1.ConfigMap{Data: health.Config()}
			patch.APIVersion, patch.Kind, patch.Name = "v1", "ConfigMap", "argocd-cm"
			text, err := yaml.Marshal(patch)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
}
