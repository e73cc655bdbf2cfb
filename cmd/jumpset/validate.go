package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/render"
)

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f PATH...",
		Short: "Check the input, and show what each pool takes",
		Long: `Validate makes every check that render makes and prints no manifests. For valid
input it shows each pool's totals, with all its replicas running.`,
		Example: `  jumpset validate -f pools/

  # For scripts
  jumpset validate -f pools/ -o json

  # Annotate a pull request from GitHub Actions, and fail on warnings too
  jumpset validate -f pools/ -o github --strict`,
	}
	in := addInputFlags(cmd)
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json", "github")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := in.render(cmd, args)
		if err != nil {
			return err
		}
		switch out := cmd.OutOrStdout(); *format {
		case "json":
			err = writeIndented(out, validation{
				Valid: !result.Findings.HasErrors(), Findings: append(render.Findings{}, result.Findings...), Pools: append([]render.Pool{}, result.Pools...),
			})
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
	Valid    bool            `json:"valid"`
	Findings render.Findings `json:"findings"`
	Pools    []render.Pool   `json:"pools"`
}

func writeTotals(w io.Writer, pools []render.Pool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAMESPACE\tPOOL\tVMS\tCPU\tMEMORY\tSTORAGE\tSERVICES\tLOAD BALANCERS")
	for _, pool := range pools {
		cpu, memory := strconv.FormatInt(pool.CPU, 10), pool.Memory.String()
		if pool.Instancetype != "" {
			cpu = fmt.Sprintf("%d x %s", pool.VMs, pool.Instancetype)
			memory = cpu
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\t%d\t%d\n",
			pool.Namespace, pool.Name, pool.VMs, cpu, memory, &pool.Storage, pool.Services, pool.LoadBalancers)
	}
	return table.Flush()
}

// GitHub reads workflow commands from any line, so no text of the user's may
// start a line or end a property.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

var githubLevels = map[render.Severity]string{render.Error: "error", render.Warning: "warning", render.Note: "notice"}

func writeAnnotations(w io.Writer, findings render.Findings) error {
	for _, finding := range findings {
		var place string
		if finding.File != "" {
			place = "file=" + githubProperty.Replace(finding.File) + ","
		}
		if finding.Line > 0 {
			place += fmt.Sprintf("line=%d,", finding.Line)
		}
		text := render.Finding{Object: finding.Object, Field: finding.Field, Message: finding.Message, Remedy: finding.Remedy}
		if _, err := fmt.Fprintf(w, "::%s %stitle=jumpset::%s\n", githubLevels[finding.Severity], place, githubMessage.Replace(text.String())); err != nil {
			return err
		}
	}
	return nil
}
