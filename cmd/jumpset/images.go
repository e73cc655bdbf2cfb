package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/internal/safe"
)

func newImagesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "images -f PATH...",
		Short: "List every image and URL that the input needs, for mirroring",
		Long: `Images prints each container image and each download once, one on a line.
Passwords and signatures in URLs are left out.`,
		Example: `  jumpset images -f pools/

  # Only what a registry mirror needs
  jumpset images -f pools/ -o json | jq -r '.[] | select(.type == "image").reference'`,
	}
	in := addInputFlags(cmd)
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		objects, err := in.objects(cmd, args)
		if err != nil {
			return err
		}
		var texts [][]byte
		for _, object := range objects {
			texts = append(texts, object.JSON)
		}
		items := refs.Downloads(texts...)
		if *format == "json" {
			return writeIndented(cmd.OutOrStdout(), append([]refs.Download{}, items...))
		}
		for _, item := range items {
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), safe.Printable(item.Reference)); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
