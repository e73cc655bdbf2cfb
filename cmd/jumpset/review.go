package main

import "github.com/spf13/cobra"

// reviewCommands are those that explain input before it is merged.
func reviewCommands() []*cobra.Command { return nil }
