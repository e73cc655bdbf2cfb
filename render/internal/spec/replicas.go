package spec

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/jumpset/jumpset/internal/code"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// MaxReplicas is the most that one run renders, over all its pools.
const MaxReplicas = 10_000

func (p *Pool) resolveReplicas() {
	at := p.SetAt.Key("spec")
	ceiling := at.Key("maxReplicas")
	p.Replicas = int(p.Set.MaxReplicas)
	if p.Replicas == 0 {
		p.Replicas = int(max(p.Set.MinReplicas, p.Set.MinAvailableReplicas))
		if p.Replicas == 0 {
			ceiling.Report(code.InvalidValue,
				"0 means unbounded, which Git cannot hold, and neither minimum says how many replicas to render",
				"set it to the most VMs that the pool may have")
			return
		}
		ceiling.Report(code.Unbounded,
			fmt.Sprintf("0 means unbounded, which Git cannot hold, so the pool is fixed at %d", p.Replicas),
			"set it to the most VMs that the pool may have")
	}
	for key, floor := range map[string]int32{"minReplicas": p.Set.MinReplicas, "minAvailableReplicas": p.Set.MinAvailableReplicas} {
		if int(floor) > p.Replicas && ceiling.Sound() {
			at.Key(key).Report(code.Conflict,
				fmt.Sprintf("%d is more than maxReplicas, which is %d", floor, p.Replicas),
				"lower it, or raise maxReplicas")
		}
	}
}

func (p *Pool) resolveQuarantine(list string) {
	at := p.SetAt.Key("metadata", "annotations", contract.AnnotationQuarantine)
	p.Quarantined = map[int]bool{}
	for _, word := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		index, err := strconv.Atoi(word)
		switch {
		case err != nil || index < 0:
			at.Report(code.InvalidValue, tree.Quote(word)+" is not a replica index",
				`list the numbers that end the replicas' names, such as "1,3"`)
		case index >= p.Replicas:
			at.Report(code.Quarantine, fmt.Sprintf("there is no replica %d, so its VM is not kept", index),
				"remove it from the list, or raise maxReplicas")
		default:
			p.Quarantined[index] = true
		}
	}
}
