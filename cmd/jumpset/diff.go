package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/diff"
	"github.com/jumpset/jumpset/render"
)

// failOn gives the least effect that each value of --fail-on fails for.
var failOn = map[string]diff.Effect{"any": diff.Harmless, "restart": diff.RestartsExporters, "data-loss": diff.LosesData}

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff (OLD NEW | --base REF [PATH])",
		Short: "Say what a change to the input will do to running pools",
		Long: `Diff renders both sides and says, for each pool, whether the change is harmless,
restarts exporters, applies at next power-on, changes addresses, has no effect on
existing disks, is refused, or loses data. It works offline, and prints no cloud-init
or Secret content. It exits 1 on data loss; --fail-on moves that line.`,
		Example: `  # What would merging this branch do?
  jumpset diff --base origin/main pools/

  jumpset diff old/pool.yaml new/pool.yaml

  # For a pull request, failing on anything that disturbs exporters
  jumpset diff --base origin/main pools/ -o markdown --fail-on restart`,
	}
	var sides diffSides
	cmd.Flags().StringVar(&sides.base, "base", "", "take the old side from this Git revision; PATH is then . unless given")
	cmd.Flags().StringVarP(&sides.namespace, "namespace", "n", "", "the management namespace, for input that has none")
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json", "markdown")
	threshold := choiceFlag(cmd, "fail-on", "", "the least that exits 1; restart includes new addresses and refusals", "data-loss", "restart", "any", "never")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		before, after, err := sides.render(cmd, args)
		if err != nil {
			return err
		}
		// The old side's warnings are no news, and the author cannot mend them.
		oldErrors := slices.DeleteFunc(before.Findings, func(f render.Finding) bool { return f.Severity != render.Error })
		if err := reportFindings(cmd.ErrOrStderr(), append(oldErrors, after.Findings...)); err != nil {
			if len(oldErrors) > 0 {
				return faultError{errors.New("the old side does not render, so Argo CD has not synced it: compare with the last revision that did")}
			}
			return err
		}
		report := diff.Compare(before, after)
		if err := writeReport(cmd.OutOrStdout(), report, *format); err != nil {
			return err
		}
		if least, fails := failOn[*threshold]; fails && report.Effect.AtLeast(least) {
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
