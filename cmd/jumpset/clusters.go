package main

import "github.com/spf13/cobra"

// clusterCommands are those that talk to API servers.
func clusterCommands() []*cobra.Command { return nil }
