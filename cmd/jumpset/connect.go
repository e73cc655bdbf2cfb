package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/connect"
	"github.com/jumpset/jumpset/internal/safe"
)

func newConnectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connect --target-context CONTEXT --target-namespace NAMESPACE",
		Short: "Give the watcher and the exporters access to a namespace of VMs",
		Long: `Connect makes a namespace, two accounts with their Roles, and the admission policy on
the target cluster. It stores the accounts' kubeconfigs in a Secret in the management
namespace. Each namespace of VMs needs a Secret of its own.

It prints each change. You can run it again at any time: it keeps tokens that work,
and sets the Roles back to this release's.

--rotate issues new tokens, and revokes the old ones once no exporter uses them. If a
lease still does, it exits 1; run it again later, or add --now.

--argocd also adds the plugin and the health checks to Argo CD. If Argo CD does not
know the target cluster, it registers that with an administrator's rights.`,
		Example: `  jumpset connect -n jumpstarter-lab --target-context target --target-namespace my-vms --argocd

  # A second namespace of VMs
  jumpset connect -n jumpstarter-lab --target-context target --target-namespace arm-vms --secret arm-credentials

  jumpset connect -n jumpstarter-lab --target-context target --target-namespace my-vms --rotate`,
		Args: cobra.NoArgs,
	}
	options, flags := addConnection(cmd, "set up Argo CD too", connect.Run), cmd.Flags()
	flags.StringVar(&options.Server, "server", "",
		"the target's URL as the management cluster's pods reach it, if that is not the context's")
	flags.BoolVar(&options.Rotate, "rotate", false, "replace the tokens")
	flags.BoolVar(&options.Now, "now", false, "with --rotate, end the old tokens although leases need them")
	return cmd
}

func newDisconnectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "disconnect --target-context CONTEXT --target-namespace NAMESPACE",
		Short: "Remove what connect has made, with its tokens",
		Long: `Disconnect deletes the credentials Secret, and the target's tokens, accounts, Roles
and admission policy. It keeps whatever another connection shares, and never deletes
a namespace, a VM or a disk. Objects that the watcher still holds are released.
It refuses to run during a lease. It prints each change, and can be run again.

--argocd also removes the plugin and the health checks from Argo CD, and the target
cluster if connect has registered it. It refuses while an Application needs them.`,
		Example: `  jumpset disconnect -n jumpstarter-lab --target-context target --target-namespace my-vms --dry-run

  jumpset disconnect -n jumpstarter-lab --target-context target --target-namespace my-vms --argocd`,
		Args: cobra.NoArgs,
	}
	addConnection(cmd, "undo that in Argo CD too", connect.Undo)
	return cmd
}

// addConnection gives a command the flags that name a connection, and has it run an action on that.
func addConnection(
	cmd *cobra.Command, argoCDUsage string, action func(context.Context, connect.Options) error,
) *connect.Options {
	clusters, flags := addClusterFlags(cmd), cmd.Flags()
	var options connect.Options
	flags.StringVar(&clusters.targetContext, "target-context", "",
		"an administrator's context for the cluster that runs the VMs")
	namespace := flags.String("target-namespace", "", "the namespace of the VMs")
	flags.StringVar(&options.Secret, "secret", "kubevirt-credentials", "the name of the credentials Secret")
	flags.BoolVar(&options.DryRun, "dry-run", false, "print what would change, and change nothing")
	argoCD := flags.Bool("argocd", false, argoCDUsage)
	flags.StringVar(&options.ArgoCD, "argocd-namespace", "argocd", "Argo CD's namespace")
	flags.StringVar(&options.ClusterName, "target-cluster", "kubevirt", "the name for the target in Argo CD")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		switch {
		case clusters.targetContext == "":
			return errors.New("give --target-context; `kubectl config get-contexts` lists them")
		case len(content.IsDNS1123Label(*namespace)) > 0:
			return errors.New("give --target-namespace, in lower-case letters, digits and inner hyphens")
		case len(content.IsDNS1123Subdomain(options.Secret))+len(content.IsDNS1123Subdomain(options.ClusterName)) > 0:
			return errors.New("--secret and --target-cluster take lower-case letters, digits, dots and hyphens")
		case options.Now && !options.Rotate:
			return errors.New("--now needs --rotate")
		case !*argoCD:
			options.ArgoCD = ""
		}
		if options.Management, err = clusters.open(clusters.context); err != nil {
			return err
		}
		if options.Target, err = clusters.open(clusters.targetContext); err != nil {
			return err
		}
		options.Target.Namespace, options.Log = *namespace, cmd.OutOrStdout()
		if err = action(cmd.Context(), options); errors.As(err, &connect.RefusedError{}) {
			return faultError{errors.New(safe.Printable(err.Error()))}
		}
		return err
	}
	return &options
}
