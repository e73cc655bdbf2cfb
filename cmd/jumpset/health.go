package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/plugin/source"
	"github.com/jumpset/jumpset/render"
)

// assessment is the health of one object.
type assessment struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	health.Result
}

func newHealthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health -f FILE",
		Short: "Run the Argo CD health checks on objects",
		Long: `Health prints what jumpset's checks tell Argo CD about each VirtualMachine,
VirtualMachineInstance, DataVolume and Exporter. It exits 1 if any is Degraded.`,
		Example: `  kubectl -n my-vms get vm,vmi,dv -o yaml | jumpset health -f -
  jumpset health -f exporters.yaml -o json`,
	}
	paths := cmd.Flags().StringArrayP("filename", "f", nil,
		"a file of objects or Lists, or - for standard input; more paths may follow")
	format := choiceFlag(cmd, "output", "o", "a table, or a JSON list", "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(*paths) == 0 {
			return errors.New("no input: give -f FILE, or -f - for standard input")
		}
		documents, findings, err := source.Load(slices.Concat(*paths, args), source.Options{Stdin: cmd.InOrStdin()})
		if err != nil {
			return err
		}
		objects, faults := decodeObjects(documents)
		if err := reportFindings(cmd.ErrOrStderr(), append(findings, faults...)); err != nil {
			return err
		}
		list, err := assessAll(cmd.Context(), objects)
		if err != nil {
			return err
		}
		// Such as after a kubectl that failed, which must not pass for health.
		if len(objects) == 0 {
			return faultError{errors.New("the input has no objects")}
		}
		if unchecked := len(objects) - len(list); unchecked > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "left out %d of %d objects, whose kinds have no check here\n",
				unchecked, len(objects))
		}
		return printHealth(cmd.OutOrStdout(), *format, list)
	}
	return cmd
}

func decodeObjects(documents []render.Document) (objects []*unstructured.Unstructured, findings finding.List) {
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if text, err := document.Node.MarshalJSON(); err != nil || object.UnmarshalJSON(text) != nil {
			findings = append(findings, finding.Finding{
				Severity: finding.Error, Code: finding.NotAnObject.Name, File: document.File,
				Line:    document.Node.YNode().Line,
				Message: "the document is not a Kubernetes object with distinct keys",
				Remedy:  "give it the output of kubectl get -o yaml",
			})
		}
		objects = append(objects, object)
	}
	return objects, findings
}

func assessAll(ctx context.Context, objects []*unstructured.Unstructured) ([]assessment, error) {
	list := []assessment{}
	for _, object := range objects {
		result, err := health.Assess(ctx, object)
		if err != nil {
			return nil, err
		}
		if result.Status != "" {
			result.Message = safe.Redact(result.Message)
			list = append(list, assessment{object.GetKind(), object.GetNamespace(), object.GetName(), result})
		}
	}
	return list, nil
}

func printHealth(w io.Writer, format string, list []assessment) (err error) {
	if format == "json" {
		err = writeIndented(w, list)
	} else {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "KIND\tNAMESPACE\tNAME\tSTATUS\tMESSAGE")
		for _, a := range list {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", a.Kind, safe.Printable(a.Namespace),
				safe.Printable(a.Name), a.Status, safe.Printable(a.Message))
		}
		err = table.Flush()
	}
	if err == nil && slices.ContainsFunc(list, func(a assessment) bool { return a.Status == health.Degraded }) {
		return errReported
	}
	return err
}
