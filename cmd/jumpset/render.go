package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/outdir"
	"github.com/jumpset/jumpset/render"
)

func newRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render -f PATH...",
		Short: "Print the manifests for the pools in the input",
		Long: `Render turns sets and classes into the objects that run them, and passes all other
objects through. After any error it prints no manifests, because Argo CD would prune
whatever was missing.

--output-dir writes CLUSTER/NAMESPACE/KIND_NAME.yaml for each object. It marks its
files with a comment, and replaces or removes only files that have that mark.`,
		Example: `  # Both clusters' objects
  jumpset render -f pools/

  # Only what goes to the cluster that runs the VMs
  jumpset render -f class.yaml -f set.yaml --cluster target

  # One file for each object, to commit
  jumpset render -f overlays/prod --output-dir rendered/prod`,
	}
	in := addInputFlags(cmd)
	cluster := choiceFlag(cmd, "cluster", "", "whose objects to print",
		string(render.All), string(render.Management), string(render.Target))
	format := choiceFlag(cmd, "output", "o", "a YAML stream, or one JSON List", "yaml", "json")
	dir := cmd.Flags().String("output-dir", "",
		"write YAML files below management/ and target/ here, and remove stale ones of an earlier run")
	_ = cmd.MarkFlagDirname("output-dir") // it fails only for a flag that does not exist

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *dir != "" && *format == "json" {
			return errors.New("--output-dir writes YAML, since it marks its files with a comment: leave out -o json")
		}
		if *dir != "" {
			for _, side := range outdir.Sides(render.All) {
				in.skip = append(in.skip, filepath.Join(*dir, side))
			}
		}
		in.options.Cluster = render.Cluster(*cluster)
		collectLessOften()
		switch objects, err := in.objects(cmd, args); {
		case err != nil:
			return err
		case *dir != "":
			return writeDirectory(*dir, in.options.Cluster, objects)
		case *format == "json":
			return render.WriteJSON(cmd.OutOrStdout(), objects)
		default:
			return render.WriteYAML(cmd.OutOrStdout(), objects)
		}
	}
	return cmd
}

func writeDirectory(dir string, cluster render.Cluster, objects []render.Object) error {
	err := outdir.Write(dir, cluster, objects)
	if errors.Is(err, outdir.ErrOccupied) {
		return faultError{err}
	}
	return err
}
