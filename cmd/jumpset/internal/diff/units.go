package diff

import (
	"cmp"
	"slices"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
	"github.com/jumpset/jumpset/render"
)

// Compare explains going from one state of a repository to another, overlay by
// overlay. One that is renamed is known by the pools in it. gone says of a path from
// the repository's root whether only the old state has it.
func Compare(before, after []overlays.Unit, gone func(path string) bool) Report {
	report := Report{Pools: []Pool{}, Others: []Change{}}
	partners, left := match(before, after,
		func(old, now *overlays.Unit) bool { return old.Overlay == now.Overlay && old.Overlay != "" },
		func(old, now *overlays.Unit) bool {
			return slices.ContainsFunc(old.Pools, func(was render.Pool) bool {
				return slices.ContainsFunc(now.Pools, func(is render.Pool) bool { return nameOf(&was) == nameOf(&is) })
			})
		},
		func(old, now *overlays.Unit) bool { return old.Overlay == now.Overlay },
	)
	for i, unit := range after {
		report.add(unit.Overlay, cmp.Or(partners[i], &overlays.Unit{}).Result, unit.Result)
		report.addStranded(unit, gone)
	}
	for _, unit := range left {
		report.add(unit.Overlay, unit.Result, render.Result{})
	}
	for _, effect := range Effects {
		if report.Has(effect) {
			report.Effect = effect
		}
	}
	return report
}

// match finds each new thing's old one, if any, by the first test that gives it
// one. left are the old ones that remain.
func match[T any](before, after []T, tests ...func(old, now *T) bool) (partners, left []*T) {
	partners = make([]*T, len(after))
	for i := range before {
		left = append(left, &before[i])
	}
	for _, alike := range tests {
		for n := range after {
			if partners[n] != nil {
				continue
			}
			if i := slices.IndexFunc(left, func(old *T) bool { return alike(old, &after[n]) }); i >= 0 {
				partners[n] = left[i]
				left = slices.Delete(left, i, i+1)
			}
		}
	}
	return partners, left
}
