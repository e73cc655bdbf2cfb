package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/watcher"
)

func newResetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset REPLICA",
		Short: "Ask the watcher to give a replica new disks",
		Long: `Reset asks the watcher to stop a replica's VM, delete its own disks, and return it to
the pool. It refuses a replica that is leased or quarantined, and asks you before it
gives up a disk that Retain or InPlaceReuse would keep.

If a lease gets the VM before the watcher acts, the request is dropped, with the
Event ResetDropped.`,
		Example: `  jumpset reset android-2 -n jumpstarter-lab

  # In a script
  jumpset reset android-2 --yes`,
		Args: cobra.ExactArgs(1),
	}
	clusters := addClientFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "delete disks that are meant to last without asking")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		client, err := clusters.client(ctx)
		if err != nil {
			return err
		}
		err = client.Reset(ctx, args[0], func(disks []string) error {
			if *yes {
				return nil
			}
			return confirmLoss(cmd, disks)
		})
		if errors.As(err, &watcher.RefusedError{}) {
			return faultError{errors.New(safe.Printable(err.Error()))}
		} else if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(),
			"Asked the watcher to reset %s. Follow it with `jumpset status`.\n", args[0])
		return err
	}
	return cmd
}

func confirmLoss(cmd *cobra.Command, disks []string) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "This deletes for good:\n  %s\nGo on? [y/N] ", strings.Join(disks, "\n  "))
	// With no input there is no answer, which is a no.
	answer, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr())
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return faultError{errors.New("nothing was reset; pass --yes to reset without being asked")}
	}
	return nil
}
