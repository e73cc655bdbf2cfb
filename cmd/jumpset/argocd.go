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
		Long: `Generate is what Argo CD runs. It renders the current folder or kustomization, and
reads nothing outside the repository.

An Application gives these settings in source.plugin.parameters, or by their second
name in source.plugin.env. An unknown setting is an error.

  cluster     CLUSTER      management, target, or all for both; required
  namespace   NAMESPACE    the namespace of sets and classes that have none
  target      TARGET       with several target clusters, this one's credentials Secret
  strict      STRICT       true makes warnings errors; Argo CD does not show warnings
  allowEmpty  ALLOW_EMPTY  true accepts a path with no pool, so the last can be pruned

If a set has no namespace, give both of its Applications the same namespace setting.`,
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
		Long: `Config prints the health checks as a patch for Argo CD's argocd-cm ConfigMap. Use
kubectl patch: kubectl apply would remove the ConfigMap's other keys.`,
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
