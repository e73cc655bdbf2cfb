package diff

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/jumpset/jumpset/render"
)

func (t *Totals) add(p *pair) {
	for total, pool := range map[*render.Totals]*render.Pool{&t.Before: p.old, &t.After: p.now} {
		if pool != nil {
			total.Add(pool.Totals)
			t.Instancetypes = t.Instancetypes || pool.Instancetype != ""
		}
	}
	for total, pool := range map[*render.Totals]*render.Pool{&t.WarmBefore: p.old, &t.WarmAfter: p.now} {
		if pool != nil {
			total.Add(pool.Warm)
		}
	}
}

// describe lists the totals that change.
func (t Totals) describe() string {
	var parts []string
	count := func(label string, before, after int64) {
		if before != after {
			parts = append(parts, fmt.Sprintf("%s %d → %d (%+d)", label, before, after, after-before))
		}
	}
	size := func(label string, before, after resource.Quantity) {
		delta, sign := after.DeepCopy(), ""
		if delta.Sub(before); delta.Sign() > 0 {
			sign = "+"
		}
		if !delta.IsZero() {
			parts = append(parts, fmt.Sprintf("%s %s → %s (%s%s)", label, &before, &after, sign, &delta))
		}
	}
	count("VMs", int64(t.Before.VMs), int64(t.After.VMs))
	count("CPU", t.Before.CPU, t.After.CPU)
	size("memory", t.Before.Memory, t.After.Memory)
	size("storage", t.Before.Storage, t.After.Storage)
	count("load balancers", int64(t.Before.LoadBalancers), int64(t.After.LoadBalancers))
	count("VMs that always run", int64(t.WarmBefore.VMs), int64(t.WarmAfter.VMs))
	count("their CPU", t.WarmBefore.CPU, t.WarmAfter.CPU)
	size("their memory", t.WarmBefore.Memory, t.WarmAfter.Memory)
	if len(parts) > 0 && t.Instancetypes {
		parts = append(parts, "without the CPU and memory of instancetypes")
	}
	return strings.Join(parts, ", ")
}
