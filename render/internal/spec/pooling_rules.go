package spec

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

var percentage = regexp.MustCompile(`^(100|[1-9]?[0-9])%$`)

// resolvePolicy fills Roster, which holds for the whole pool.
func (p *Pool) resolvePolicy() {
	params, at := p.Params.Pooling, p.ParamsAt
	p.Roster = contract.Pool{
		Format: contract.PoolFormat, Replicas: contract.Ranges(p.Indexes), Suspended: params.Suspend,
		Rollout: contract.Rollout(params.Rollout),
	}
	if most := params.Rollout.MaxUnavailable; most != nil && !percentage.MatchString(most.StrVal) {
		if p.Roster.Rollout.MaxUnavailable = new(intstr.FromInt(most.IntValue())); most.IntValue() < 1 {
			at.Key("rollout", "maxUnavailable").Report(finding.InvalidValue,
				tree.Quote(most.String())+" is neither a number of replicas nor a percentage",
				"write 1 or more, or such as 25%")
		}
	}
	for i, schedule := range params.Schedules {
		p.resolveSchedule(at.Key("schedules").Index(i), schedule)
	}
}

// MostAwake is how many replicas the pool keeps awake with no lease: always, and
// at the height of its schedules.
func (p *Pool) MostAwake() (always, peak int) {
	if p.Params.Suspend {
		return 0, 0
	}
	always = int(max(p.Set.MinReplicas, p.Set.MinAvailableReplicas))
	peak = always
	for _, schedule := range p.Params.Schedules {
		peak = max(peak, int(schedule.MinAvailableReplicas))
	}
	return always, peak
}
