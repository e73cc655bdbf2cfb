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
	awake := func(state contract.State) Member {
		return Member{Status: Status{State: state, Cause: "why", Since: noon}, Wish: Wish{Awake: true}}
	}
	resting, leased := Member{Status: Status{State: standby}}, Member{Leased: true}
	for _, c := range []struct {
		members []Member
		// want has a reason for each lease, and says is in the last one's cause.
		want []contract.WaitReason
		says string
	}{
		{nil, []contract.WaitReason{contract.WaitNoMatch}, "no enabled replica"},
		{[]Member{{Disabled: true}}, []contract.WaitReason{contract.WaitNoMatch}, "no enabled replica"},
		{
			[]Member{resting, awake(idle)}, []contract.WaitReason{contract.WaitNotAssigned, contract.WaitNotWoken},
			"pool-0 has yet to be woken",
		},
		{[]Member{leased, awake(preparing)}, []contract.WaitReason{contract.WaitStarting}, "pool-1 is Preparing: why"},
		{[]Member{leased, awake(resetting)}, []contract.WaitReason{contract.WaitStarting, contract.WaitAllLeased}, "raise maxReplicas"},
		{[]Member{awake(waiting)}, []contract.WaitReason{contract.WaitBlocked}, "pool-0 is Waiting: why"},
		{[]Member{awake(failed)}, []contract.WaitReason{contract.WaitBlocked}, "pool-0 is Failed: why"},
		{[]Member{{Listing: Suspended}}, []contract.WaitReason{contract.WaitSuspended}, "suspended"},
		{[]Member{leased, awake(retained), {Quarantined: true}}, []contract.WaitReason{contract.WaitOutOfService}, "2 of 3"},
	} {
		for i := range c.members {
			c.members[i].Name, c.members[i].Set, c.members[i].Index = fmt.Sprint("pool-", i), "pool", i
		}
		var reasons []contract.WaitReason
		leases := Explain(c.members, slices.Repeat([]Demand{{Selector: labels.Everything()}}, len(c.want)), noon)
		for _, lease := range leases {
			reasons = append(reasons, lease.Reason)
		}
		assert.Equal(t, c.want, reasons)
		assert.Contains(t, leases[len(leases)-1].Cause, c.says)
	}
}
