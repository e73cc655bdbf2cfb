package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [SET]",
		Short: "Show each replica across both clusters, and why anything is stuck",
		Long: `Status shows each pool, each replica with its lease, exporter, VM, disks and
addresses, and each lease that waits. For anything that is stuck, it names the cause
and the next step.

It exits 1 if there is no such pool, or if something needs a person: a replica has
failed or has an alarm, an import is failing, or no watcher is running.

With --wait it exits 0 as soon as every pool can be leased, and 1 if the time runs
out. It looks at the clusters and not at Git, so after a merge, wait for the sync first.`,
		Example: `  jumpset status -n jumpstarter-lab

  # Every namespace
  jumpset status -A

  # In CI, after a merge
  jumpset status android -n jumpstarter-lab --wait --timeout 20m

  # The addresses of every replica
  jumpset status -o json | jq '.pools[].replicas[] | {name, addresses}'`,
		Args: cobra.MaximumNArgs(1),
	}
	clusters := addClientFlags(cmd)
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json")
	wait := cmd.Flags().Bool("wait", false, "show progress until every pool can be leased")
	timeout := cmd.Flags().Duration("timeout", 10*time.Minute, "how long to wait, or 0 for ever")

	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "show every namespace that has a pool")
	cmd.MarkFlagsMutuallyExclusive("all-namespaces", "wait")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		if *everywhere {
			return statusEverywhere(ctx, cmd.OutOrStdout(), *clusters, cmp.Or(args...), *format)
		}
		client, err := clusters.client(ctx)
		if err != nil {
			return err
		}
		query := statusQuery{
			client: client, set: cmp.Or(args...), wait: *wait, timeout: *timeout, progress: cmd.ErrOrStderr(),
		}
		status, err := query.run(ctx)
		if err != nil {
			return err
		}
		if *format == "json" {
			err = writeIndented(cmd.OutOrStdout(), status)
		} else {
			err = writeStatus(cmd.OutOrStdout(), status, time.Now())
		}
		return cmp.Or(err, query.verdict(status))
	}
	return cmd
}
