package lifecycle

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/contract"
)

func TestWhyALeaseWaits(t *testing.T) {
	type reasons = []contract.WaitReason
	awake := func(state contract.State) Member {
		return Member{
			Status: contract.Status{State: state, Cause: "why"}, Standing: StandingOf(state, Listed),
			Since: noon, Wish: Wish{Awake: true},
		}
	}
	resting, leased := Member{}, Member{Leased: true}
	for _, c := range []struct {
		members []Member
		// want has a reason for each lease, and says is in the last one's cause.
		want reasons
		says string
	}{
		{nil, reasons{"NoMatch"}, "no enabled replica"},
		{[]Member{{Disabled: true}}, reasons{"NoMatch"}, "no enabled replica"},
		{
			[]Member{resting, awake(idle)}, reasons{"NotAssigned", "NotWoken"},
			"pool-0 has yet to be woken",
		},
		{[]Member{leased, awake(preparing)}, reasons{"Starting"}, "pool-1 is Preparing: why"},
		{[]Member{leased, awake(resetting)}, reasons{"Starting", "AllLeased"}, "raise maxReplicas"},
		{[]Member{awake(waiting)}, reasons{"Blocked"}, "pool-0 is Waiting: why"},
		{[]Member{awake(failed)}, reasons{"Blocked"}, "pool-0 is Failed: why"},
		{[]Member{{Listing: Suspended, Standing: Withdrawn}}, reasons{"Suspended"}, "suspended"},
		{[]Member{leased, awake(retained), awake(quarantined)}, reasons{"OutOfService"}, "2 of 3"},
	} {
		for i := range c.members {
			c.members[i].Name, c.members[i].Set, c.members[i].Index = fmt.Sprint("pool-", i), "pool", i
		}
		var got reasons
		leases := Explain(c.members, slices.Repeat([]Demand{{Selector: labels.Everything()}}, len(c.want)), noon)
		for _, lease := range leases {
			got = append(got, lease.Reason)
		}
		assert.Equal(t, c.want, got)
		assert.Contains(t, leases[len(leases)-1].Cause, c.says)
	}
}
