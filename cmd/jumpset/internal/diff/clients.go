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

// reach orders the types of Service by who can get to them.
var reach = []string{"ClusterIP", "NodePort", "LoadBalancer"}

var portOpens = note{
	effect: WeakensIsolation, fields: serviceFields,
	summary: "a guest's port is opened, or opened more widely, to clients that hold no lease",
}

// explainOpening is for a Service of a replica that both sides have. A port may have moved from another of them.
func (p *pair) explainOpening(service *object) []note {
	before := p.was.openPorts()[service.Namespace+"/"+service.replica]
	for _, port := range service.get("spec.ports.#.targetPort").Array() {
		if was, open := before[port.Raw]; !open || was < slices.Index(reach, service.get("spec.type").Str) {
			return []note{portOpens}
		}
	}
	return nil
}

// findOpenPorts has the widest reach of each guest port, by VM.
func (s side) findOpenPorts() map[string]map[string]int {
	open := map[string]map[string]int{}
	for _, o := range s.objects {
		if o.Kind != "Service" || o.replica == "" {
			continue
		}
		vm := o.Namespace + "/" + o.replica
		if open[vm] == nil {
			open[vm] = map[string]int{}
		}
		for _, port := range o.get("spec.ports.#.targetPort").Array() {
			open[vm][port.Raw] = max(open[vm][port.Raw], slices.Index(reach, o.get("spec.type").Str))
		}
	}
	return open
}

const allowedRanges = "spec.ingress.0.from.#.ipBlock.cidr"

func explainAddedPolicy(policy *object) note {
	if len(policy.get(allowedRanges).Array()) > 0 {
		return fewerClients
	}
	return note{effect: AtNextPowerOn, summary: "the guests are closed to all but their lease holders", fields: serviceFields}
}

func explainNetworkPolicy(old, now *object) []note {
	was, is := len(old.get(allowedRanges).Array()) > 0, len(now.get(allowedRanges).Array()) > 0
	switch {
	case old.get("spec").Raw == now.get("spec").Raw:
		return nil
	case was && !is:
		return []note{explainAddedPolicy(now)}
	case was && old.get(allowedRanges).Raw != now.get(allowedRanges).Raw:
		return explainRanges(old, now, allowedRanges)
	}
	// Addresses come to a policy that had none, or a patch has added any rule.
	return []note{moreClients}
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
