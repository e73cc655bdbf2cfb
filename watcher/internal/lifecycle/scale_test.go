package lifecycle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/contract"
)

const cooldown = 5 * time.Minute

var poolLabels = labels.Set{"pool": "pool"}

// pool has a member for each state, which is awake unless it starts with "-".
func pool(states string, least, leastFree int32) (members []Member) {
	for i, word := range strings.Fields(states) {
		state, asleep := strings.CutPrefix(word, "-")
		m := Member{
			Name: fmt.Sprint("pool-", i), Set: "pool", Index: i, Labels: poolLabels, Since: noon,
			Standing: StandingOf(contract.State(state), Listed), Status: contract.Status{State: contract.State(state)},
			Scaling: contract.Scaling{MinReplicas: least, MinAvailableReplicas: leastFree},
			Leased:  state == "Leased", Disabled: state == "Disabled", Wish: Wish{Awake: !asleep},
		}
		m.Scaling.ScaleDownCooldown.Duration = cooldown
		members = append(members, m)
	}
	return members
}

// scaleAfter is what Scale says once nothing has changed for a while.
func scaleAfter(wait time.Duration, members []Member, demands ...Demand) Scaling {
	return Scale(members, demands, Scale(members, demands, nil, noon).Waits, noon.Add(wait))
}

// letters has one for each member: Awake, Cooling down, or "." for standby.
func letters(members []Member, scaling Scaling) (text string) {
	for i, wish := range scaling.Wishes {
		switch _, cooling := scaling.Waits[wait{"cooldown", members[i].Name}]; {
		case !wish.Awake:
			text += "."
		case cooling:
			text += "C"
		default:
			text += "A"
		}
	}
	return text
}

func with(members []Member, change func([]Member)) []Member {
	change(members)
	return members
}

func TestScale(t *testing.T) {
	anyone := Demand{Selector: labels.SelectorFromSet(poolLabels), Since: noon}
	booked := Demand{Selector: anyone.Selector, Since: noon.Add(time.Hour), Booked: true}
	for name, c := range map[string]struct {
		members []Member
		waiting []Demand
		elapsed time.Duration
		want    string
	}{
		"the minimum wakes the lowest":  {members: pool("-Standby -Standby -Standby", 2, 0), want: "AA."},
		"a lease counts towards it":     {members: pool("-Standby Leased -Standby", 1, 0), want: ".A."},
		"but not towards the free ones": {members: pool("Leased -Standby -Standby", 1, 1), want: "AA."},
		"one for each waiting lease": {
			members: pool("-Standby -Standby -Standby", 0, 0), waiting: []Demand{anyone, anyone}, want: "AA.",
		},
		"counting those already starting": {
			members: pool("-Standby Resetting Preparing", 0, 0), waiting: []Demand{anyone, anyone}, want: ".AA",
		},
		"and keeping one free besides": {
			members: pool("Available -Standby -Standby", 0, 1), waiting: []Demand{anyone}, want: "AA.",
		},
		"by name": {
			members: pool("-Standby -Standby", 0, 0), waiting: []Demand{anyone, {Exporter: "pool-0"}}, want: "AA",
		},
		"a lease for something else": {
			members: pool("-Standby", 0, 0),
			waiting: []Demand{{Selector: labels.Nothing()}, {Exporter: "board"}},
			want:    ".",
		},
		"surplus cools down": {members: pool("Available Available", 1, 0), want: "AC"},
		"withdrawn replicas are passed over": {
			members: pool("Retained Quarantined -Disabled -Standby", 1, 0), want: "...A",
		},
		"a disabled one is woken by name": {
			members: pool("-Disabled", 0, 0), waiting: []Demand{{Exporter: "pool-0", AllowDisabled: true}}, want: "A",
		},
		"a failed one is stood in for": {members: pool("Failed -Standby", 1, 0), want: "AA"},
		"even when a lease waits for it": {
			members: pool("Failed -Standby", 1, 0), waiting: []Demand{{Exporter: "pool-0"}}, want: "AA",
		},
		"but a broken set is not all woken": {members: pool("Failed Failed Failed -Standby", 1, 0), want: "AAA."},
		"nor for a lease on the old image": {
			members: pool("Leased Failed Failed Failed -Standby", 2, 0), want: "AAAA.",
		},
		"nor while Jumpstarter is down": {
			members: pool("Waiting Waiting Waiting -Standby", 1, 0), elapsed: prompt, want: "AAA.",
		},
		"a waiting one gets its chance": {members: pool("Waiting -Standby", 1, 0), want: "A."},
		"and is then stood in for": {
			members: pool("Waiting -Standby", 1, 0), elapsed: prompt, want: "AA",
		},
		"a new pool wakes its lowest": {members: pool("-Waiting -Standby", 1, 0), want: "A."},
		"unless that has waited long": {
			members: pool("-Waiting -Standby", 1, 0), elapsed: prompt, want: ".A",
		},
		"a lease that a policy denies": {
			members: pool("Available -Standby -Standby", 0, 0),
			waiting: []Demand{anyone},
			elapsed: steady,
			want:    "AA.",
		},
		"the cooldown is waited out": {members: pool("Available", 0, 0), elapsed: cooldown - time.Second, want: "C"},
		"and ends":                   {members: pool("Available", 0, 0), elapsed: cooldown, want: "."},
		"a slow one is stood in for": {members: pool("Resetting -Standby", 1, 0), elapsed: patience, want: "AA"},
		"one lease wakes one of two sets": {
			members: with(pool("-Standby -Standby", 0, 0), func(m []Member) { m[1].Set = "other" }),
			waiting: []Demand{anyone}, want: "A.",
		},
		"waking goes on once a replica has come up": {
			members: with(pool("Leased Failed Failed Failed -Standby", 2, 0), func(m []Member) { m[0].CameUp = noon.Add(1) }),
			want:    "AAAAA",
		},
		"a broken canary stops only its like": {
			members: with(pool("Failed Failed Failed -Standby -Standby", 0, 1), func(m []Member) {
				for i := range 4 {
					m[i].Variant = "0-3"
				}
			}),
			want: "AAA.A",
		},
		"a missing pool changes nothing": {
			members: with(pool("Available -Standby", 2, 0), func(m []Member) { m[0].Listing, m[1].Listing = PoolMissing, PoolMissing }),
			want:    "A.",
		},
		"nor does one that cannot be read": {
			members: with(pool("Available -Standby", 2, 0), func(m []Member) {
				m[0].Listing, m[0].Standing, m[1].Listing, m[1].Standing = Unreadable, Withdrawn, Unreadable, Withdrawn
			}),
			want: "A.",
		},
		"a booked lease waits": {members: pool("-Standby", 0, 0), waiting: []Demand{booked}, elapsed: 49 * time.Minute, want: "."},
		"and wakes one ten minutes ahead": {
			members: pool("-Standby", 0, 0), waiting: []Demand{booked}, elapsed: 50 * time.Minute, want: "A",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, letters(c.members, scaleAfter(c.elapsed, c.members, c.waiting...)))
		})
	}
}

func TestALeaseThatOnlyAPersonCanHelpIsPinnedOnAReplica(t *testing.T) {
	lease := Demand{Lease: "nightly", Selector: labels.Everything()}
	assert.Equal(t, []Wish{{Starved: "nightly"}, {}},
		scaleAfter(prompt, pool("Retained Quarantined", 0, 0), lease).Wishes)
	assert.Equal(t, []Wish{{}, {Awake: true}}, scaleAfter(prompt, pool("Retained Leased", 0, 0), lease).Wishes)
}

func TestSoIsOneThatIsNotGivenAFreeReplica(t *testing.T) {
	lease := Demand{Lease: "nightly", Selector: labels.Everything()}
	assert.Equal(t, "nightly", scaleAfter(prompt, pool("Available Retained", 0, 0), lease).Wishes[0].Starved)
	assert.Empty(t, scaleAfter(moment, pool("Available Retained", 0, 0), lease).Wishes[0].Starved)
	assert.Empty(t, scaleAfter(prompt, pool("Available Leased", 0, 0), lease).Wishes[0].Starved,
		"an access policy may allow only the one that is leased")
}
