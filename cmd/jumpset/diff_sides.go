package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/gittree"
	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/plugin/source"
	"github.com/jumpset/jumpset/render"
)

// diffSides says where diff gets its two inputs.
type diffSides struct {
	base, namespace string
	// scratch is an empty directory for the base, and copied is that once it has been laid out.
	scratch string
	copied  gittree.Copy
}

// gone says that the base has a path which the work tree lacks.
func (d *diffSides) gone(path string) bool {
	return d.copied.Root != "" && !isAbsent(filepath.Join(d.copied.Root, path)) && isAbsent(filepath.Join(d.copied.WorkTree, path))
}

func (d *diffSides) render(cmd *cobra.Command, args []string) (before, after []overlays.Unit, err error) {
	switch {
	case d.base != "" && len(args) <= 1:
		return d.renderSinceBase(cmd, append(args, ".")[0])
	case d.base != "" || len(args) != 2 || (args[0] == "-" && args[1] == "-"):
		return nil, nil, errors.New("give the two paths OLD and NEW, or --base REF and one path")
	}
	if before, err = d.renderPath(cmd, args[0], true); err == nil {
		after, err = d.renderPath(cmd, args[1], false)
	}
	moveOverlays(before, args[0], args[1])
	return before, after, err
}

// renderSinceBase takes a path that one side lacks for a pool that comes or goes.
func (d *diffSides) renderSinceBase(cmd *cobra.Command, path string) (before, after []overlays.Unit, err error) {
	if d.copied, err = gittree.Export(cmd.Context(), d.base, path, d.scratch); err != nil {
		return nil, nil, err
	}
	root, oldPath := d.copied.Root, d.copied.Path
	if isAbsent(oldPath) && isAbsent(path) {
		return nil, nil, fmt.Errorf("%s exists neither here nor in %s", path, d.base)
	}
	if !isAbsent(oldPath) {
		before, err = d.renderPath(cmd, oldPath, true)
		for _, unit := range before {
			renameFiles(unit.Result, strings.NewReplacer(root+string(filepath.Separator), d.base+":"))
		}
		moveOverlays(before, oldPath, path)
	}
	if err == nil && !isAbsent(path) {
		after, err = d.renderPath(cmd, path, false)
	}
	return before, after, err
}

// moveOverlays gives the old side's the names that they would have on the new.
func moveOverlays(units []overlays.Unit, from, to string) {
	for i, unit := range units {
		if below, err := filepath.Rel(from, unit.Overlay); err == nil && unit.Overlay != "" {
			units[i].Overlay = filepath.Join(to, below)
		}
	}
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// renderPath allows an empty input: removing the last pool is a change to explain.
func (d *diffSides) renderPath(cmd *cobra.Command, path string, old bool) ([]overlays.Unit, error) {
	return overlays.Input{
		Paths: []string{path}, Source: source.Options{Stdin: cmd.InOrStdin()},
		Options: render.Options{Namespace: d.namespace, AllowEmpty: true, AcceptAll: old},
	}.Units()
}

func renameFiles(result render.Result, names *strings.Replacer) {
	for i, finding := range result.Findings {
		result.Findings[i].File = names.Replace(finding.File)
		result.Findings[i].Message = names.Replace(finding.Message)
	}
	for _, pool := range result.Pools {
		for i, setting := range pool.Settings {
			pool.Settings[i].File = names.Replace(setting.File)
		}
	}
}

// withoutBroken leaves out of both sides each overlay whose old side does not render, so that
// it fails neither its repair nor another team's change.
func withoutBroken(stderr io.Writer, before, after []overlays.Unit) (old, now []overlays.Unit) {
	broken := map[string]bool{}
	for _, unit := range before {
		if unit.Overlay != "" && unit.Findings.HasErrors() {
			broken[unit.Overlay] = true
			fmt.Fprintf(stderr, "warning: %s is not compared, since its old side does not render; "+
				"compare it with the last revision that did\n", safe.Printable(unit.Overlay))
		}
	}
	isBroken := func(unit overlays.Unit) bool { return broken[unit.Overlay] }
	return slices.DeleteFunc(before, isBroken), slices.DeleteFunc(after, isBroken)
}
