package lifecycle

import (
	"fmt"
	"slices"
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
			Name: fmt.Sprint("pool-", i), Set: "pool", Index: i, Labels: poolLabels,
			Status:  Status{State: contract.State(state), Since: noon},
			Scaling: contract.Scaling{MinReplicas: least, MinAvailableReplicas: leastFree},
			Leased:  state == "Leased", Quarantined: state == "Quarantined",
			Disabled: state == "Disabled", Wish: Wish{Awake: !asleep},
		}
		m.Scaling.ScaleDownCooldown.Duration = cooldown
		members = append(members, m)
	}
	return members
}

// wishes has a letter for each member: Awake, Cooling down, or "." for standby.
func wishes(members []Member, changes []Change) (letters string) {
	for _, m := range members {
		wish := m.Wish
		if i := slices.IndexFunc(changes, func(c Change) bool { return c.Member.Name == m.Name }); i >= 0 {
			wish = changes[i].Wish
		}
		switch {
		case !wish.Awake:
			letters += "."
		case wish.SurplusSince.IsZero():
			letters += "A"
		default:
			letters += "C"
		}
	}
	return letters
}

func TestScale(t *testing.T) {
	anyone := Demand{Selector: labels.SelectorFromSet(poolLabels), Since: noon}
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
			members: pool("Waiting Waiting Waiting -Standby", 1, 0), elapsed: patienceWaiting, want: "ACC.",
		},
		"a waiting one gets its chance": {members: pool("Waiting -Standby", 1, 0), want: "A."},
		"and is then stood in for": {
			members: pool("Waiting -Standby", 1, 0), elapsed: patienceWaiting, want: "CA",
		},
		"a new pool wakes its lowest": {members: pool("-Waiting -Standby", 1, 0), want: "A."},
		"unless that has waited long": {
			members: pool("-Waiting -Standby", 1, 0), elapsed: patienceWaiting, want: ".A",
		},
		"a lease that a policy denies": {
			members: pool("Available -Standby -Standby", 0, 0),
			waiting: []Demand{anyone},
			elapsed: passedOver,
			want:    "AA.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			changes, _ := Scale(c.members, c.waiting, noon.Add(c.elapsed))
			assert.Equal(t, c.want, wishes(c.members, changes))
		})
	}
}

func TestScaleDoesNotTradeOneWaitingReplicaForAnother(t *testing.T) {
	members, now := pool("Waiting -Waiting", 1, 0), noon.Add(patienceWaiting)
	members[1].Since = now
	changes, _ := Scale(members, nil, now)
	assert.Equal(t, "A.", wishes(members, changes))
}

func TestScaleWaitsOutTheCooldown(t *testing.T) {
	members := pool("Available", 0, 0)
	members[0].Wish.SurplusSince = noon

	changes, after := Scale(members, nil, noon.Add(cooldown-time.Second))
	assert.Empty(t, changes)
	assert.Equal(t, time.Second, after)

	changes, _ = Scale(members, nil, noon.Add(cooldown))
	assert.Equal(t, ".", wishes(members, changes))

	changes, _ = Scale(members, []Demand{{Exporter: "pool-0", Since: noon.Add(cooldown)}}, noon.Add(cooldown))
	assert.Equal(t, "A", wishes(members, changes))
}

func TestScaleWakesOneReplicaForALeaseThatMatchesTwoSets(t *testing.T) {
	members := pool("-Standby -Standby", 0, 0)
	members[1].Set = "other"
	changes, _ := Scale(members, []Demand{{Selector: labels.Everything()}}, noon)
	assert.Equal(t, "A.", wishes(members, changes))
}

func TestScaleGoesOnWakingOnceAReplicaHasComeUp(t *testing.T) {
	members := pool("Leased Failed Failed Failed -Standby", 2, 0)
	members[0].LastAvailable = noon.Add(time.Second)
	changes, _ := Scale(members, nil, noon.Add(time.Second))
	assert.Equal(t, "AAAAA", wishes(members, changes))
}

func TestScaleWakesNothingThatHasLeftGit(t *testing.T) {
	members := pool("-Standby Available -Standby", 0, 0)
	members[1].Listing, members[2].Listing = NotListed, NotListed
	changes, _ := Scale(members, []Demand{{Selector: labels.Everything()}, {Exporter: "pool-2"}}, noon)
	assert.Equal(t, "A..", wishes(members, changes))
}

func TestScaleGivesAMissingPoolTwoMinutes(t *testing.T) {
	members := pool("Available -Standby", 2, 0)
	members[0].Listing, members[1].Listing = PoolMissing, PoolMissing
	changes, after := Scale(members, nil, noon)
	assert.Equal(t, "A.", wishes(members, changes))
	assert.Equal(t, 2*time.Minute, after)

	members[0].Wish = changes[0].Wish
	changes, _ = Scale(members, nil, noon.Add(after))
	assert.Equal(t, "..", wishes(members, changes))
}
