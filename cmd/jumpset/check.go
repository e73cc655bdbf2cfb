package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/check"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Test a whole installation, and name the remedy for each fault",
		Long: `Check tests an installation and changes nothing. It exits 1 if a check has failed.
A warning is about something that only some pools need.

  kubernetes, kubevirt, cdi  each is recent enough
  crds                       so are the kinds of Jumpstarter, Argo CD, KubeVirt and CDI
  field                      the target knows every field that a pool uses
  tunnel                     each NetworkPolicy lets in KubeVirt's namespace
  policies                   both clusters enforce this release's admission policy
  watcher, watcher-rights    the watcher is running, and has the rights of its Role
  jumpstarter                exporters will accept Jumpstarter's certificate
  plugin, health-checks      Argo CD has this release's plugin and health checks
  application                each Application has the settings it needs, and no error
  argocd-cluster             Argo CD knows each Application's destination
  credentials                the target gives both kubeconfigs the rights they need
  named                      the Secrets, storage classes and so on that VMs name exist

What it cannot read is reported as "not checked", under those names or under pools
or target. So is argocd, if Argo CD syncs no pool. Give --target-context for a full
check, since the watcher's own credentials may not read all of the target.`,
		Example: `  jumpset check -n jumpstarter-lab --target-context target

  jumpset check -n jumpstarter-lab -o json | jq '.checks[] | select(.status != "ok")'`,
		Args: cobra.NoArgs,
	}
	clusters := addClientFlags(cmd)
	argoNamespace := cmd.Flags().String("argocd-namespace", "argocd", "Argo CD's namespace")
	argoContext := cmd.Flags().String("argocd-context", "", "Argo CD's cluster, if that is not the management cluster")
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		where := check.Clusters{NeedsArgoCD: *argoContext != "" || cmd.Flags().Changed("argocd-namespace")}
		if where.Management, err = clusters.open(clusters.context); err != nil {
			return err
		}
		if where.ArgoCD, err = clusters.open(cmp.Or(*argoContext, clusters.context)); err != nil {
			return err
		}
		if where.ArgoCD.Namespace = *argoNamespace; clusters.targetContext != "" {
			if where.Target, err = clusters.open(clusters.targetContext); err != nil {
				return err
			}
		}
		report, err := check.Run(cmd.Context(), where)
		switch {
		case err != nil:
			return err
		case *format == "json":
			err = writeIndented(cmd.OutOrStdout(), report)
		default:
			_, err = fmt.Fprint(cmd.OutOrStdout(), report)
		}
		if err == nil && report.Failed {
			return errReported
		}
		return err
	}
	return cmd
}
