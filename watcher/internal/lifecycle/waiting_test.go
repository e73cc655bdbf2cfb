package lifecycle

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/queue"
	"github.com/jumpset/jumpset/render/contract"
)

func TestWhyALeaseWaits(t *testing.T) {
	awake := func(state contract.State) Member {
		return Member{Status: Status{State: state, Cause: "why", Since: noon}, Wish: Wish{Awake: true}}
	}
	resting, leased := Member{Status: Status{State: standby}}, Member{Leased: true}
	for _, c := range []struct {
		members []Member
		// want has a reason for each lease, and says is in the last one's cause.
		want []queue.Reason
		says string
	}{
		{nil, []queue.Reason{queue.NoMatch}, "no enabled replica"},
		{[]Member{{Disabled: true}}, []queue.Reason{queue.NoMatch}, "no enabled replica"},
		{
			[]Member{resting, awake(idle)}, []queue.Reason{queue.NotAssigned, queue.NotWoken},
			"pool-0 has yet to be woken",
		},
		{[]Member{leased, awake(preparing)}, []queue.Reason{queue.Starting}, "pool-1 is Preparing: why"},
		{[]Member{leased, awake(resetting)}, []queue.Reason{queue.Starting, queue.AllLeased}, "raise maxReplicas"},
		{[]Member{awake(waiting)}, []queue.Reason{queue.Blocked}, "pool-0 is Waiting: why"},
		{[]Member{awake(failed)}, []queue.Reason{queue.Blocked}, "pool-0 is Failed: why"},
		{[]Member{{Listing: Suspended}}, []queue.Reason{queue.Suspended}, "suspended"},
		{[]Member{leased, awake(retained), {Quarantined: true}}, []queue.Reason{queue.OutOfService}, "2 of 3"},
	} {
		for i := range c.members {
			c.members[i].Name, c.members[i].Set, c.members[i].Index = fmt.Sprint("pool-", i), "pool", i
		}
		var reasons []queue.Reason
		leases := Explain(c.members, slices.Repeat([]Demand{{Selector: labels.Everything()}}, len(c.want)), noon)
		for _, lease := range leases {
			reasons = append(reasons, lease.Reason)
		}
		assert.Equal(t, c.want, reasons)
		assert.Contains(t, leases[len(leases)-1].Cause, c.says)
	}
}
