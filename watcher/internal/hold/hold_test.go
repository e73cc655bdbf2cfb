package hold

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
			assert.False(t, Whole(c.before))
			held := Set(c.before, true)
			assert.Equal(t, c.held, held[syncKey])
			assert.True(t, Held(held))
			assert.True(t, Whole(held))
			assert.Equal(t, held, Set(held, true))
			assert.Equal(t, c.before, Set(held, false))
		})
	}
}

func TestRetainSurvivesARelease(t *testing.T) {
	assert.False(t, Whole(retained), "the admission policies go by a mark that Git does not render")
	assert.Equal(t, retained, Set(Set(retained, true), false))

	mergedWhileHeld := Set(nil, true)
	maps.Copy(mergedWhileHeld, retained)
	assert.True(t, Whole(mergedWhileHeld))
	assert.Equal(t, retained, Set(mergedWhileHeld, false))
}

func TestAHoldOfTheFirstReleaseIsOurs(t *testing.T) {
	old := map[string]string{
		syncKey: "Prune=false,Delete=false,HeldBy=jumpset", compareKey: "IgnoreExtraneous,HeldBy=jumpset",
	}
	assert.True(t, Held(old))
	assert.Equal(t, Set(nil, true), Set(old, true))
	assert.Empty(t, Set(old, false))
}

func TestWhichImagesAreHeld(t *testing.T) {
	old := image{name: "old", imported: true, serves: []string{"root"}}
	for name, c := range map[string]struct {
		images []image
		uses   []use
		held   []string
	}{
		"in use": {
			[]image{{name: "old", imported: true}}, []use{{"root", "old"}}, []string{"old"},
		},
		"its successor is not synced": {[]image{old}, []use{{"root", "new"}}, []string{"old"}},
		"its successor is importing": {
			[]image{old, {name: "new", cloning: true}}, []use{{"root", "new"}}, []string{"old"},
		},
		"its successor has imported": {
			[]image{old, {name: "new", imported: true}}, []use{{"root", "new"}}, []string{"new"},
		},
		"a clone still needs it":       {[]image{{name: "old", imported: true, cloning: true}}, nil, []string{"old"}},
		"another disk's image is late": {[]image{old}, []use{{"data", "new"}}, nil},
		"the pool has gone":            {[]image{old}, nil, nil},
	} {
		var held []string
		for _, image := range withServes(c.images, c.uses) {
			if image.needed() {
				held = append(held, image.name)
			}
		}
		assert.Equal(t, c.held, held, name)
	}
}
