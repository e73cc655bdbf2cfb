package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/internal/terminal"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [SET]",
		Short: "Show each replica across both clusters, and what holds it up",
		Long: `Status joins each replica's lease, exporter, VM, disks and addresses. For anything
that is stuck it names the cause and the next step.

It exits 1 if there is no such pool or a replica has failed. With --wait it exits
0 as soon as every pool can be leased, and 1 if the time runs out.`,
		Example: `  jumpset status -n jumpstarter-lab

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

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		client, err := clusters.client(ctx)
		if err != nil {
			return err
		}
		query := statusQuery{client: client, set: cmp.Or(args...), wait: *wait, timeout: *timeout, progress: cmd.ErrOrStderr()}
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

type statusQuery struct {
	client   *watcher.Client
	set      string
	wait     bool
	timeout  time.Duration
	progress io.Writer
}

// progressInterval keeps a busy pool from flooding a CI log.
const progressInterval = 500 * time.Millisecond

func (q statusQuery) run(ctx context.Context) (*watcher.Status, error) {
	if q.timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, q.timeout)
		defer cancel()
	}
	status, err := q.client.Status(ctx, q.set)
	var shown []string
	for err == nil && q.wait && !status.Ready {
		lines := q.progressLines(status)
		for _, line := range lines {
			if !slices.Contains(shown, line) {
				fmt.Fprintln(q.progress, terminal.Printable(line))
			}
		}
		shown = lines
		time.Sleep(progressInterval)
		select {
		case <-ctx.Done():
			return status, nil
		case <-q.client.Changed():
		}
		// A cluster that has answered once may well answer again.
		if next, err := q.client.Status(ctx, q.set); err == nil {
			status = next
		}
	}
	return status, err
}

func (q statusQuery) progressLines(status *watcher.Status) []string {
	if len(status.Pools) == 0 {
		return []string{"waiting: " + q.noPool(status)}
	}
	lines := slices.Clone(status.Warnings)
	for _, pool := range status.Pools {
		for _, r := range pool.Replicas {
			line := fmt.Sprintf("%s: %s", r.Name, r.State)
			if len(r.Disks) > 0 && r.State != contract.StateStandby {
				line += ", " + disksCell(r.Disks)
			}
			lines = append(lines, strings.TrimSuffix(line+": "+r.Cause, ": "))
		}
	}
	return lines
}

func (q statusQuery) noPool(status *watcher.Status) string {
	return fmt.Sprintf("namespace %s has no %s; check -n and --context, and sync the management Application",
		status.Namespace, strings.TrimSpace("pool "+q.set))
}

func (q statusQuery) verdict(status *watcher.Status) error {
	switch {
	case len(status.Pools) == 0:
		return faultError{errors.New(terminal.Printable(q.noPool(status)))}
	case q.wait && !status.Ready:
		return faultError{fmt.Errorf("after %s, not every pool can be leased", q.timeout)}
	case q.wait:
		return nil
	}
	for _, pool := range status.Pools {
		if slices.ContainsFunc(pool.Replicas, func(r watcher.ReplicaStatus) bool { return r.State == contract.StateFailed }) {
			return errReported
		}
	}
	return nil
}
