package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/render"
)

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f PATH...",
		Short: "Check the input, and show what each pool takes",
		Long: `Validate makes every check that render makes, and prints no manifests. For valid
input it shows what each pool takes when all of its replicas run. In a folder of bases
and overlays, it checks each overlay by itself, and that no two render the same VM.`,
		Example: `  jumpset validate -f pools/

  # For scripts
  jumpset validate -f pools/ -o json

  # Annotate a pull request from GitHub Actions, and fail on warnings too
  jumpset validate -f pools/ -o github --strict`,
	}
	in := addInputFlags(cmd)
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json", "github")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		input, err := in.input(cmd, args)
		if err != nil {
			return err
		}
		units, err := input.Units()
		if err != nil {
			return err
		}
		result := validationOf(units)
		switch out := cmd.OutOrStdout(); *format {
		case "json":
			err = writeIndented(out, result)
		case "github":
			err = writeAnnotations(out, result.Findings)
		default:
			if err = reportFindings(cmd.ErrOrStderr(), result.Findings); err == nil {
				err = writeTotals(out, result.Pools)
			}
		}
		if err != nil {
			return err
		}
		return verdict(result.Findings)
	}
	return cmd
}

// validation is the output of -o json. Its lists are never null.
type validation struct {
	Valid    bool         `json:"valid"`
	Findings finding.List `json:"findings"`
	Pools    []validPool  `json:"pools"`
}

type validPool struct {
	render.Pool
	Overlay string `json:"overlay,omitempty"`
}

func validationOf(units []overlays.Unit) validation {
	v := validation{Findings: append(finding.List{}, overlays.Findings(units)...), Pools: []validPool{}}
	if v.Valid = !v.Findings.HasErrors(); v.Valid {
		for _, unit := range units {
			for _, pool := range unit.Pools {
				v.Pools = append(v.Pools, validPool{pool, unit.Overlay})
			}
		}
	}
	return v
}

func writeTotals(w io.Writer, pools []validPool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	last := func(string) string { return "" }
	if slices.ContainsFunc(pools, func(pool validPool) bool { return pool.Overlay != "" }) {
		last = func(overlay string) string { return "\t" + safe.Printable(overlay) }
	}
	fmt.Fprintln(table, "NAMESPACE\tPOOL\tTARGET NAMESPACE\tVMS\tCPU\tMEMORY\tSTORAGE\tSERVICES\tLOAD BALANCERS"+last("OVERLAY"))
	for _, pool := range pools {
		cpu, memory := strconv.FormatInt(pool.CPU, 10), pool.Memory.String()
		if pool.Instancetype != "" {
			cpu = fmt.Sprintf("%d x %s", pool.VMs, pool.Instancetype)
			memory = cpu
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\t%s\t%d\t%d%s\n",
			pool.Namespace, pool.Name, pool.TargetNamespace, pool.VMs, cpu, memory, &pool.Storage,
			pool.Services, pool.LoadBalancers, last(pool.Overlay))
	}
	for _, pool := range pools {
		if pool.WarmAtPeak.VMs == 0 {
			continue
		}
		fmt.Fprintf(table, "\n%s/%s runs %s with no lease",
			pool.Namespace, pool.Name, describeWarm(pool.Pool, pool.Warm))
		if pool.WarmAtPeak.VMs > pool.Warm.VMs {
			fmt.Fprintf(table, ", and up to %s on schedule", describeWarm(pool.Pool, pool.WarmAtPeak))
		}
		fmt.Fprintln(table, ".")
	}
	return table.Flush()
}

func describeWarm(pool render.Pool, warm render.Totals) string {
	if pool.Instancetype != "" {
		return fmt.Sprintf("%d x %s", warm.VMs, pool.Instancetype)
	}
	return fmt.Sprintf("%d VMs (%d CPU, %s)", warm.VMs, warm.CPU, &warm.Memory)
}

// GitHub reads workflow commands from any line, so no text of the user's may
// start a line or end a property.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

var githubLevels = map[finding.Severity]string{
	finding.Error: "error", finding.Warning: "warning", finding.Note: "notice",
}

func writeAnnotations(w io.Writer, findings finding.List) error {
	for _, found := range findings {
		var place string
		if found.File != "" {
			place = "file=" + githubProperty.Replace(safe.Printable(found.File)) + ","
		}
		if found.Line > 0 {
			place += fmt.Sprintf("line=%d,", found.Line)
		}
		text := found
		text.Severity, text.File, text.Line = finding.Error, "", 0 // GitHub shows those itself
		_, err := fmt.Fprintf(w, "::%s %stitle=jumpset::%s\n",
			githubLevels[found.Severity], place, githubMessage.Replace(text.String()))
		if err != nil {
			return err
		}
	}
	return nil
}
