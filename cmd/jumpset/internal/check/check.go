// Package check tests an installation against what jumpset ships. It only reads, and asks
// API servers what an account may do.
package check

import (
	"context"
	"fmt"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// Clusters are where to look.
type Clusters struct {
	Management, ArgoCD remote.Cluster
	// NeedsArgoCD says that the user has said where it is, so it must be there.
	NeedsArgoCD bool
	// Target has no client unless the user has named a context.
	Target remote.Cluster
}

type run struct {
	Clusters
	Report
	ctx context.Context
	// replicas are in the management namespace, by name.
	replicas map[string]*contract.Replica
	// image is the watcher's, if that is known.
	image string
}

// Run fails only if the management cluster does not answer.
func Run(ctx context.Context, clusters Clusters) (*Report, error) {
	r := &run{Clusters: clusters, ctx: ctx}
	if _, err := serverVersion(r.Management); err != nil {
		return nil, fmt.Errorf("cannot reach the management cluster at %s: %w", r.Management.Config.Host, err)
	}
	r.add("kubernetes", "management", kubernetesIsRecent(r.Management))
	served := serves(r.Management, jumpstarter.GroupVersion, "install Jumpstarter", "Exporter", "Lease")
	if served.status == "" {
		served = r.jumpstarterIsRecent()
	}
	r.add("crds", "Jumpstarter", served)
	r.add("policies", "management",
		r.policiesAreInForce(r.Management, "install the Helm chart, or apply manifests/policy"))
	r.checkWatcher()
	var err error
	if r.replicas, err = r.Management.Replicas(ctx); err != nil {
		r.add("pools", r.Management.Namespace, unread(err))
	}
	r.checkJumpstarter()
	targets := r.findTargets()
	r.checkArgoCD(targets)
	for _, t := range targets {
		r.checkTarget(t, len(targets) == 1 || oneServer(targets))
	}
	return &r.Report, nil
}
