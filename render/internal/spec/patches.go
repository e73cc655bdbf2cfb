package spec

import (
	"slices"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

func (p *Pool) resolvePatches() {
	add := func(key string, patches []Patch) {
		for i, patch := range patches {
			if at := p.ParamsAt.Key(key).Index(i); at.Sound() && patch.Patch != "" {
				p.Patches = append(p.Patches, Placed[Patch]{patch, at})
			}
		}
	}
	add("patches", p.Params.Patches)
	add("extraPatches", p.Params.ExtraPatches)

	p.noteDropped("patches", "write extraPatches in the set to add to them")
	p.noteDropped("extraPatches", "move the class's to its patches")
}

// noteDropped has no doubt of a set that empties the list, which can mean only that.
func (p *Pool) noteDropped(key, remedy string) {
	own, inherited := p.SetAt.Key("spec", "parameters", key), p.ClassAt.Key("spec", "parameters", key)
	kept := map[string]bool{}
	for _, entry := range own.Node().Members() {
		kept[entry.Value("patch")] = true
	}
	dropped := func(entry *tree.Node) bool { return !kept[entry.Value("patch")] }
	if len(kept) > 0 && slices.ContainsFunc(inherited.Node().Members(), dropped) {
		own.Report(finding.PatchesDropped, "this list replaces the class's ("+inherited.Position()+")", remedy)
	}
}
