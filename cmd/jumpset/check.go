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
		Long: `Check tests both clusters' versions and CRDs, Argo CD's plugin, health checks and
Applications, the admission policies, the watcher, each kubeconfig and its rights,
and what pools name on the target. It changes nothing, and exits 1 on any fault.
Where something else applies the pools, it leaves Argo CD out.

What it may not read is "not checked". The pools' own credentials may not read all
of the target, so give --target-context for a full check.`,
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
