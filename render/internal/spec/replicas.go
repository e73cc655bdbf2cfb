package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// MaxReplicas is the most that one run renders, over all its pools.
const MaxReplicas = 10_000

func (p *Pool) resolveCeiling() {
	ceiling := p.SetAt.Key("spec", "maxReplicas")
	if p.Ceiling = int(p.Set.MaxReplicas); p.Ceiling > 0 {
		return
	}
	if p.Ceiling = int(max(p.Set.MinReplicas, p.Set.MinAvailableReplicas)); p.Ceiling == 0 {
		ceiling.Report(finding.InvalidValue,
			"0 means unbounded, which Git cannot hold, and neither minimum says how many replicas to render",
			"set it to the most VMs that the pool may have")
		return
	}
	ceiling.Report(finding.Unbounded,
		fmt.Sprintf("0 means unbounded, which Git cannot hold, so the pool would be fixed at %d", p.Ceiling),
		"set it to the most VMs that the pool may have")
}

func (p *Pool) resolveIndexes() {
	skipped := p.readIndexes(p.ParamsAt.Key("skipReplicas"), string(p.Params.SkipReplicas), finding.InvalidValue)
	for index := range min(p.Ceiling, MaxReplicas) {
		if !skipped[index] {
			p.Indexes = append(p.Indexes, index)
		}
	}
	if p.Replicas = p.Ceiling - len(skipped); len(p.Indexes) == 0 {
		if p.Indexes = []int{0}; p.Ceiling > 0 { // to check the rest with
			p.ParamsAt.Key("skipReplicas").Report(finding.Conflict, "no replica is left",
				"remove the set, or write suspend: true")
		}
		return
	}
	p.checkFloor(p.SetAt.Key("spec", "minReplicas"), p.Set.MinReplicas)
	p.checkFloor(p.SetAt.Key("spec", "minAvailableReplicas"), p.Set.MinAvailableReplicas)
}

func (p *Pool) checkFloor(at tree.At, floor int32) {
	if int(floor) <= p.Replicas || !p.SetAt.Key("spec", "maxReplicas").Sound() {
		return
	}
	most := "maxReplicas"
	if p.Replicas < p.Ceiling {
		most += " less skipReplicas"
	}
	at.Report(finding.Conflict, fmt.Sprintf("%d is more than %s, which is %d", floor, most, p.Replicas),
		"lower it, or raise maxReplicas")
}

var (
	indexRange  = regexp.MustCompile(`^(\d{1,9})(?:-(\d{1,9}))?$`)
	spacedRange = regexp.MustCompile(` *- *`)
)

// Indexes name some replicas, as in "3,7-9". They may be written as a list too.
type Indexes string

// UnmarshalJSON takes any value, and leaves its faults to readIndexes.
func (list *Indexes) UnmarshalJSON(data []byte) error {
	var items []string
	for _, item := range gjson.ParseBytes(data).Array() {
		items = append(items, item.String())
	}
	*list = Indexes(strings.Join(items, ","))
	return nil
}

// readIndexes reads a list such as "3,7-9". past is the code for an index that the pool lacks.
func (p *Pool) readIndexes(at tree.At, list string, past finding.Code) map[int]bool {
	var ranges []contract.Range
	for word := range strings.FieldsSeq(strings.ReplaceAll(spacedRange.ReplaceAllString(list, "-"), ",", " ")) {
		var r contract.Range
		ends := indexRange.FindStringSubmatch(word)
		if ends != nil {
			r.First, _ = strconv.Atoi(ends[1])
			r.Last, _ = strconv.Atoi(cmp.Or(ends[2], ends[1]))
		}
		if ends == nil || r.First > r.Last {
			at.Report(finding.InvalidValue, tree.Quote(word)+" is not a replica index, nor a rising range of them",
				`list the numbers that end the replicas' names, such as "3,7-9"`)
			break
		}
		ranges = append(ranges, r)
	}
	// In order, so that ranges which overlap cost nothing.
	slices.SortFunc(ranges, func(a, b contract.Range) int { return a.First - b.First })
	indexes, next := map[int]bool{}, 0
	for _, r := range ranges {
		for next = max(next, r.First); next <= min(r.Last, p.Ceiling-1, MaxReplicas); next++ {
			indexes[next] = true
		}
		if r.Last >= p.Ceiling && p.SetAt.Key("spec", "maxReplicas").Sound() {
			at.Report(past, fmt.Sprintf("set %s has no replica %d", p.Name, r.Last),
				"remove it from the list, or raise maxReplicas")
			break
		}
	}
	return indexes
}

// First is the pool's lowest replica.
func (p *Pool) First() Replica { return p.Replica(p.Indexes[0]) }

func (p *Pool) lastReplica() Replica { return p.Replica(p.Indexes[len(p.Indexes)-1]) }

// sameForAll reports whether several replicas would get one name from the pattern at a place.
func (p *Pool) sameForAll(at tree.At, pattern string) bool {
	several := len(p.Indexes) > 1 || (p.Replicas > 1 && layerOf(at) != overrideLayer)
	return several && p.First().Expand(pattern) == pattern
}
