package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/diff"
	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
	"github.com/jumpset/jumpset/internal/finding"
)

// failOn gives the effects that each value of --fail-on fails for.
var failOn = map[string][]diff.Effect{
	"data-loss": {diff.LosesData},
	"capacity":  {diff.LosesData, diff.LosesCapacity},
	"isolation": {diff.LosesData, diff.WeakensIsolation},
	"restart":   {diff.LosesData, diff.RestartsExporters, diff.ChangesAddresses, diff.Refused},
	"any":       diff.Effects,
	"never":     nil,
}

// failingEffects lets never cancel what comes before it, since scripts add it to
// a command that has the flag already.
func failingEffects(values []string) (effects []diff.Effect, err error) {
	if len(values) == 0 {
		values = []string{""} // as from a variable that is not set
	}
	for _, value := range values {
		more, known := failOn[value]
		if !known {
			return nil, fmt.Errorf("--fail-on takes no %q: use any of %s",
				value, strings.Join(slices.Sorted(maps.Keys(failOn)), ", "))
		}
		if effects = append(effects, more...); more == nil {
			effects = nil
		}
	}
	return effects, nil
}

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff (OLD NEW | --base REF [PATH])",
		Short: "Say what a change to the input will do to running pools",
		Long: `Diff renders the old and the new input, and says what syncing the new one would do.
It needs no cluster, and prints no URL and no cloud-init, Secret or patch content.

  Effect                   For example                             Fails with
  loses data               removing a VM whose disks are kept      all but never
  is refused               another architecture                    restart
  weakens isolation        giving a port a Service                 isolation
  loses capacity           scaling down, or other labels           capacity
  changes addresses        closing a port, or another MAC address  restart
  restarts exporters       another exporter image, driver or hook  restart
  applies at next power-on CPU, memory or cloud-init               any
  has no effect on
    existing disks         a new image for disks that are kept     any
  harmless                 scaling up                              any

In a folder of bases and overlays, it compares each overlay by itself, and skips with
a warning one whose old side does not render. A new side that does not render always
exits 1. With --base, submodules are not read on the old side.`,
		Example: `  # What would merging this branch do?
  jumpset diff --base origin/main pools/

  jumpset diff old/pool.yaml new/pool.yaml

  # For a pull request, failing on anything that disturbs exporters or shrinks a pool
  jumpset diff --base origin/main pools/ -o markdown --fail-on restart,capacity`,
	}
	var sides diffSides
	cmd.Flags().StringVar(&sides.base, "base", "",
		"take the old side from this Git revision; PATH is then . unless given")
	cmd.Flags().StringVarP(&sides.namespace, "namespace", "n", "", "the management namespace, for input that has none")
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json", "markdown")
	thresholds := cmd.Flags().StringSlice("fail-on", []string{"data-loss"},
		"what exits 1: data-loss, capacity, isolation, restart (with new addresses and refusals), any or never")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("fail-on",
		cobra.FixedCompletions(slices.Sorted(maps.Keys(failOn)), cobra.ShellCompDirectiveNoFileComp))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		failing, err := failingEffects(*thresholds)
		if err != nil {
			return err
		}
		if sides.base != "" {
			if sides.scratch, err = os.MkdirTemp("", "jumpset-diff-"); err != nil {
				return err
			}
			defer os.RemoveAll(sides.scratch)
		}
		before, after, err := sides.render(cmd, args)
		if err != nil {
			return err
		}
		before, after = withoutBroken(cmd.ErrOrStderr(), before, after)
		// The old side's warnings are no news, and the author cannot mend them.
		oldErrors := slices.DeleteFunc(overlays.Findings(before), func(f finding.Finding) bool {
			return f.Severity != finding.Error
		})
		if err := reportFindings(cmd.ErrOrStderr(), append(oldErrors, overlays.Findings(after)...)); err != nil {
			if len(oldErrors) > 0 {
				return faultError{
					errors.New("the old side does not render, so Argo CD has not synced it: compare with the last revision that did"),
				}
			}
			return err
		}
		report := diff.Compare(before, after, sides.gone)
		if err := writeReport(cmd.OutOrStdout(), report, *format); err != nil {
			return err
		}
		if slices.ContainsFunc(failing, report.Has) {
			return errReported
		}
		return nil
	}
	return cmd
}

func writeReport(w io.Writer, report diff.Report, format string) (err error) {
	switch format {
	case "json":
		return writeIndented(w, report)
	case "markdown":
		_, err = fmt.Fprint(w, report.Markdown())
	default:
		file, ok := w.(*os.File)
		_, err = fmt.Fprint(w, report.Text(ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == ""))
	}
	return err
}
