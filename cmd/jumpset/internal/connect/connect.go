// Package connect gives a management namespace its way into a namespace of VMs, and takes it
// away again. Each step looks at what is there, so a run that has failed can be repeated.
package connect

import (
	"context"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/safe"
)

// Options are the choices of one run.
type Options struct {
	Management, Target remote.Cluster
	// Secret names the credentials Secret.
	Secret string
	// Server, if set, is the target's URL as pods reach it.
	Server string
	// Rotate replaces the tokens, and Now ends the old ones whoever needs them.
	Rotate, Now bool
	// ArgoCD, if set, is the namespace of an Argo CD that is to get the plugin, and to
	// know the target as ClusterName.
	ArgoCD, ClusterName string
	DryRun              bool
	// Log takes a line for each change.
	Log io.Writer
}

// RefusedError says that the clusters are in no state for what was asked.
type RefusedError struct{ error }

func refuse(format string, args ...any) error { return RefusedError{fmt.Errorf(format, args...)} }

type run struct {
	Options
	ctx                context.Context
	management, target side
	replicas           map[string]*contract.Replica
	credentials        *corev1.Secret
	// entry is the target as the kubeconfigs are to have it.
	entry *clientcmdapi.Cluster
	// retiring names the tokens that this run has retired, which a dry run cannot read back.
	retiring []string
	changes  int
}

func newRun(ctx context.Context, options Options) *run {
	return &run{
		Options: options, ctx: ctx,
		management: side{options.Management, "management"}, target: side{options.Target, "target"},
	}
}

// Run connects, and reads all that could make it refuse before it writes.
func Run(ctx context.Context, options Options) error {
	r := newRun(ctx, options)
	if err := r.survey("give this target a Secret of its own with --secret, and name that in its classes"); err != nil {
		return err
	}
	r.noteLoopback()
	steps := []func() error{r.grant, r.issue, r.keepExporterSpecs}
	if r.ArgoCD != "" {
		more, err := r.planArgoCD()
		if err != nil {
			return err
		}
		steps = append(steps, more...)
	}
	for _, step := range append(steps, r.endRetired) {
		if err := step(); err != nil {
			return err
		}
	}
	if r.changes == 0 {
		r.say("Nothing to change: Secret %s/%s reaches namespace %s.",
			r.management.Namespace, r.Secret, r.target.Namespace)
	}
	return nil
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintln(r.Log, safe.Printable(fmt.Sprintf(format, args...)))
}
