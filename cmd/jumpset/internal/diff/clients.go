package diff

import (
	"net/netip"
	"slices"
)

var (
	moreClients  = note{effect: WeakensIsolation, summary: "more clients may reach the guests", fields: serviceFields}
	fewerClients = note{
		effect: LosesCapacity, fields: serviceFields,
		summary: "fewer clients may reach the guests; an exporter that is left out cannot forward its ports",
	}
)

func explainNetworkPolicy(old, now *object) []note {
	const ranges = "spec.ingress.0.from.#.ipBlock.cidr"
	notes := explainRanges(old, now, ranges)
	// A patch can add any rule.
	if notes == nil && old.get("spec").Raw != now.get("spec").Raw && old.get(ranges).Raw == now.get(ranges).Raw {
		return []note{moreClients}
	}
	return notes
}

func explainRanges(old, now *object, path string) (notes []note) {
	was, is := rangesAt(old, path), rangesAt(now, path)
	if !within(is, was) {
		notes = append(notes, moreClients)
	}
	if !within(was, is) {
		notes = append(notes, fewerClients)
	}
	return notes
}

func rangesAt(o *object, path string) (ranges []netip.Prefix) {
	for _, text := range o.get(path).Array() {
		prefix, _ := netip.ParsePrefix(text.Str) // the renderer has checked it
		ranges = append(ranges, prefix)
	}
	if ranges == nil {
		return []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
	}
	return ranges
}

func within(inner, outer []netip.Prefix) bool {
	return !slices.ContainsFunc(inner, func(part netip.Prefix) bool {
		return !slices.ContainsFunc(outer, func(whole netip.Prefix) bool {
			return whole.Bits() <= part.Bits() && whole.Contains(part.Addr())
		})
	})
}
