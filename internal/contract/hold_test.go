package contract_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/contract"
)

const syncKey, compareKey = contract.AnnotationSyncOptions, contract.AnnotationCompareOptions

var retained = map[string]string{syncKey: "Prune=false,Delete=false", compareKey: "IgnoreExtraneous"}

func TestAReleaseUndoesAHold(t *testing.T) {
	for name, c := range map[string]struct {
		before map[string]string
		held   string
	}{
		"no options": {map[string]string{"other": "x"}, "Prune=false,Delete=false,HeldBy=jumpset"},
		"other options": {
			map[string]string{syncKey: "Prune=confirm", compareKey: "ServerSideDiff=true"},
			"Prune=false,Delete=false,HeldBy=jumpset,Prune=confirm",
		},
		"half of a hold": {
			map[string]string{syncKey: "Prune=false"}, "Prune=false,Delete=false,HeldBy=jumpset,Prune=false",
		},
		"kept by the user": {map[string]string{syncKey: "Delete=false, Prune=false"}, "Delete=false, Prune=false"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.False(t, contract.IsWhollyHeld(c.before))
			held := contract.WithHold(c.before, true)
			assert.Equal(t, c.held, held[syncKey])
			assert.True(t, contract.IsHeld(held))
			assert.True(t, contract.IsWhollyHeld(held))
			assert.Equal(t, held, contract.WithHold(held, true))
			assert.Equal(t, c.before, contract.WithHold(held, false))
		})
	}
}

func TestRetainSurvivesARelease(t *testing.T) {
	assert.False(t, contract.IsWhollyHeld(retained), "the admission policies go by a mark that Git does not render")
	assert.Equal(t, retained, contract.WithHold(contract.WithHold(retained, true), false))

	mergedWhileHeld := contract.WithHold(nil, true)
	maps.Copy(mergedWhileHeld, retained)
	assert.True(t, contract.IsWhollyHeld(mergedWhileHeld))
	assert.Equal(t, retained, contract.WithHold(mergedWhileHeld, false))
}

func TestAHoldOfTheFirstReleaseIsOurs(t *testing.T) {
	old := map[string]string{
		syncKey: "Prune=false,Delete=false,HeldBy=jumpset", compareKey: "IgnoreExtraneous,HeldBy=jumpset",
	}
	assert.True(t, contract.IsHeld(old))
	assert.Equal(t, contract.WithHold(nil, true), contract.WithHold(old, true))
	assert.Empty(t, contract.WithHold(old, false))
}
