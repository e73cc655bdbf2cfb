package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/pin"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/internal/safe"
)

func newImagesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "images -f PATH...",
		Short: "List every image and URL that the input needs, for mirroring, or pin them",
		Long: `Images prints each container image and each download once, one on a line.
Passwords and signatures in URLs are left out.

--update pins the disks' sources in the sets and classes below each PATH, in place:
a tag gets today's digest, and a URL a revision from its ETag or its date. It uses
your registry logins, as docker and podman keep them. It prints what has moved,
and changes no file if a source cannot be reached.`,
		Example: `  jumpset images -f pools/

  # Follow a nightly image
  jumpset images -f pools/ --update

  # Only what a registry mirror needs
  jumpset images -f pools/ -o json | jq -r '.[] | select(.type == "image").reference'`,
	}
	in := addInputFlags(cmd)
	format := choiceFlag(cmd, "output", "o", "the format", "text", "json")

	update := cmd.Flags().Bool("update", false, "pin each tag and URL in the files to what it is now")
	cmd.MarkFlagsMutuallyExclusive("update", "output")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *update {
			return updateImages(cmd, slices.Concat(in.paths, args))
		}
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

func updateImages(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 || slices.Contains(paths, "-") {
		return errors.New("--update edits files: give them, or their folder, with -f PATH")
	}
	err := pin.Update(cmd.Context(), paths, cmd.ErrOrStderr(), cmd.OutOrStdout())
	if errors.As(err, new(pin.SourceError)) {
		return faultError{err}
	}
	return err
}
