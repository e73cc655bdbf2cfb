package hold

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/render/contract"
)

const syncKey, compareKey = contract.AnnotationSyncOptions, contract.AnnotationCompareOptions

var retained = map[string]string{syncKey: "Prune=false,Delete=false", compareKey: "IgnoreExtraneous"}

func TestAReleaseUndoesAHold(t *testing.T) {
	for name, c := range map[string]struct {
		before map[string]string
		held   string
	}{
		"no options":       {map[string]string{"other": "x"}, "Prune=false,Delete=false,HeldBy=jumpset"},
		"other options":    {map[string]string{syncKey: "Prune=confirm", compareKey: "ServerSideDiff=true"}, "Prune=false,Delete=false,HeldBy=jumpset,Prune=confirm"},
		"half of a hold":   {map[string]string{syncKey: "Prune=false"}, "Prune=false,Delete=false,HeldBy=jumpset,Prune=false"},
		"kept by the user": {map[string]string{syncKey: "Delete=false, Prune=false"}, "Delete=false, Prune=false"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.True(t, Exposed(c.before))
			held := Set(c.before, true)
			assert.Equal(t, c.held, held[syncKey])
			assert.True(t, Held(held))
			assert.False(t, Exposed(held))
			assert.Equal(t, held, Set(held, true))
			assert.Equal(t, c.before, Set(held, false))
		})
	}
}

func TestRetainNeedsNoHoldAndSurvivesARelease(t *testing.T) {
	assert.Equal(t, retained, Set(retained, true))

	mergedInMidLease := Set(nil, true)
	maps.Copy(mergedInMidLease, retained)
	assert.False(t, Held(mergedInMidLease))
	assert.Equal(t, retained, Set(mergedInMidLease, false))
}
