package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/source"
	"github.com/jumpset/jumpset/render"
)

// inputFlags are the flags of every command that renders.
type inputFlags struct {
	paths   []string
	options render.Options
	// skip are directories to leave unread.
	skip []string
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	in := &inputFlags{}
	flags := cmd.Flags()
	flags.StringArrayVarP(&in.paths, "filename", "f", nil,
		"a file, a directory, a kustomization or - for standard input; more paths may follow")
	flags.StringVarP(&in.options.Namespace, "namespace", "n", "", "the management namespace, for input that has none")
	flags.StringVar(&in.options.Target, "target", "",
		"with several target clusters, render only for the one that this credentials Secret reaches")
	flags.BoolVar(&in.options.AllowEmpty, "allow-empty", false, "accept input with no pool in it")
	flags.BoolVar(&in.options.Strict, "strict", false, "make warnings errors")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // it fails only for a flag that does not exist
	return in
}

// input has the paths given. args are more of them, as -f *.yaml gives.
func (in *inputFlags) input(cmd *cobra.Command, args []string) (overlays.Input, error) {
	if len(in.paths) == 0 {
		return overlays.Input{}, errors.New("no input: give -f PATH, or -f - for standard input")
	}
	return overlays.Input{
		Paths:   slices.Concat(in.paths, args),
		Source:  source.Options{Stdin: cmd.InOrStdin(), Skip: in.skip},
		Options: in.options,
	}, nil
}

// objects renders for a command that needs valid input. It prints the findings.
func (in *inputFlags) objects(cmd *cobra.Command, args []string) ([]render.Object, error) {
	input, err := in.input(cmd, args)
	if err != nil {
		return nil, err
	}
	result, err := input.Whole()
	if err != nil {
		return nil, err
	}
	return result.Objects, reportFindings(cmd.ErrOrStderr(), result.Findings)
}

// collectLessOften suits a short run that makes mostly garbage. The soft limit keeps
// the largest input under 1 GB; below what that needs, the collector would never rest.
func collectLessOften() {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(850 << 20)
}

// reportFindings prints findings, and returns errReported if any is an error.
func reportFindings(w io.Writer, findings finding.List) error {
	for _, found := range findings {
		fmt.Fprintln(w, found)
	}
	return verdict(findings)
}

func verdict(findings finding.List) error {
	if findings.HasErrors() {
		return errReported
	}
	return nil
}

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
