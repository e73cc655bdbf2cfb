// Package overlays renders a repository of bases and overlays as Argo CD would:
// each overlay by itself, and no base. Of pools it knows only their VMs.
package overlays

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/source"
	"github.com/jumpset/jumpset/render"
)

// Input is what to render, and how.
type Input struct {
	Paths   []string
	Source  source.Options
	Options render.Options
}

// Unit is what one Application would render.
type Unit struct {
	// Overlay is its directory. It is empty for the whole input, and for the files
	// that belong to no kustomization.
	Overlay string
	render.Result
}

// Whole renders all the input as one.
func (in Input) Whole() (render.Result, error) {
	documents, findings, err := source.Load(in.Paths, in.Source)
	if err != nil {
		return render.Result{}, err
	}
	in.Options.Earlier = findings
	return render.Render(documents, in.Options), nil
}

// Units renders each overlay. It renders the input as one if it has none, or
// works only that way, as when sets and their class are built apart.
func (in Input) Units() ([]Unit, error) {
	units, err := in.apart()
	failed := slices.ContainsFunc(units, func(u Unit) bool { return u.Findings.HasErrors() })
	if err != nil || (!failed && slices.ContainsFunc(units, func(u Unit) bool { return len(u.Pools) > 0 })) {
		reportSharedVMs(units)
		return units, err
	}
	whole, err := in.Whole()
	if failed && whole.Findings.HasErrors() {
		reportSharedVMs(units)
		return units, nil
	}
	return []Unit{{Result: whole}}, err
}

func (in Input) apart() (units []Unit, err error) {
	found := find(in.Paths)
	overlays := found.overlays()
	if len(overlays) == 0 {
		return nil, nil
	}
	// A repository has kustomizations for other things too.
	in.Options.AllowEmpty = true
	for _, dir := range append(overlays, "") {
		part := in
		if dir != "" {
			part.Paths = []string{dir}
		} else {
			part.Paths, part.Source.Skip = found.plain, slices.Concat(in.Source.Skip, found.kustomizations)
		}
		result, err := part.Whole()
		if err != nil {
			return nil, err
		}
		units = append(units, Unit{dir, result})
	}
	return units, nil
}

// Findings joins those of some units. One in a file that overlays share is given
// once, and names them.
func Findings(units []Unit) (findings finding.List) {
	through := map[finding.Finding][]string{}
	for _, unit := range units {
		for _, found := range unit.Findings {
			if _, seen := through[found]; !seen {
				findings, through[found] = append(findings, found), nil
			}
			if unit.Overlay != "" && !strings.HasPrefix(found.File, unit.Overlay+string(filepath.Separator)) {
				through[found] = append(through[found], unit.Overlay)
			}
		}
	}
	for i, found := range findings {
		if names := through[found]; len(names) > 0 {
			findings[i].Message += " (in " + strings.Join(names, ", ") + ")"
		}
	}
	return findings
}
