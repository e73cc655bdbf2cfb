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
		Short: "List the images and URLs that pools need, or pin them",
		Long: `Images lists each container image and each download that the pools need. It leaves
out passwords and signatures in URLs.

--update edits the sets and classes below each PATH, and keeps their comments. It adds
today's digest to each tag, and to each URL a source.revision made from its ETag or
date. It uses the registry logins of docker or podman. It skips a URL that has a
checksum, needs a Secret, or has neither ETag nor date. If any source cannot be
reached, it exits 1 and changes no file.`,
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
