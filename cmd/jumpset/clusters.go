package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/watcher"
)

// clusterCommands are those that talk to API servers.
func clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		newConnectCommand(), newDisconnectCommand(),
		newCheckCommand(), newWatchCommand(), newStatusCommand(), newResetCommand(),
	}
}

// clusterFlags choose clusters as kubectl's flags do.
type clusterFlags struct {
	kubeconfig, context, namespace, targetContext string
}

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	f := &clusterFlags{}
	cmd.Flags().StringVar(&f.kubeconfig, "kubeconfig", "",
		"the kubeconfig file, in place of $KUBECONFIG, ~/.kube/config or the pod's own identity")
	cmd.Flags().StringVar(&f.context, "context", "", "the management cluster's context, in place of the current one")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the management namespace, in place of the context's")
	return f
}

// addClientFlags adds the flags of a command that a person runs.
func addClientFlags(cmd *cobra.Command) *clusterFlags {
	f := addClusterFlags(cmd)
	cmd.Flags().StringVar(&f.targetContext, "target-context", "",
		"a context that reaches the target, in place of the pool's credentials Secret")
	return f
}

func (f *clusterFlags) load(context string) (config *rest.Config, namespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
	overrides.Context.Namespace = f.namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	if config, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; pass --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, "", fmt.Errorf("kubeconfig: %w", err)
	}
	namespace, _, err = loader.Namespace()
	return config, namespace, err
}

func (f *clusterFlags) open(context string) (remote.Cluster, error) {
	config, namespace, err := f.load(context)
	if err != nil {
		return remote.Cluster{}, err
	}
	log.SetLogger(logr.Discard())
	return remote.Open(config, namespace)
}

// client returns a client that watches until ctx ends.
func (f *clusterFlags) client(ctx context.Context) (*watcher.Client, error) {
	management, namespace, err := f.load(f.context)
	if err != nil {
		return nil, err
	}
	var target *rest.Config
	if f.targetContext != "" {
		if target, _, err = f.load(f.targetContext); err != nil {
			return nil, err
		}
	}
	// What the libraries would log, the command says better.
	log.SetLogger(logr.Discard())
	return watcher.NewClient(logr.NewContext(ctx, logr.Discard()), management, namespace, target)
}
