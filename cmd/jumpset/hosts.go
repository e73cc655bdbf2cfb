package main

import "github.com/spf13/cobra"

// hostCommands are those that Argo CD, kustomize and kpt run or need.
func hostCommands() []*cobra.Command { return nil }

// commandLine returns the arguments to parse.
func commandLine(args []string) []string { return args[1:] }
