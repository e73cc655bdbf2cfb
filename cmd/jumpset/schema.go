package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/render"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of sets, classes and their parameters",
		Long: `Schema prints a JSON Schema for editors and linters. It checks each value by itself;
only jumpset validate checks a set against its class.`,
		Example: `  jumpset schema > .jumpset.schema.json

  # Completion in an editor: start a pool's file with this comment
  # yaml-language-server: $schema=../.jumpset.schema.json

  kubeconform -schema-location ./.jumpset.schema.json pools/`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := render.Schema()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", schema)
			return err
		},
	}
}
