package roster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/roster"
)

func TestAStoredPoolIsRead(t *testing.T) {
	pool, err := roster.Decode(`{"format": 1, "replicas": [{"first": 0, "last": 1}, {"first": 3, "last": 3}], "later": true}`)
	require.NoError(t, err)
	for index, listed := range []bool{true, true, false, true, false} {
		assert.Equal(t, listed, pool.Lists(index), index)
	}
}

func TestAnUnreadablePoolIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		``:              "pool.json: unexpected end",
		`{"format": 2}`: "use the same jumpset release",
	} {
		_, err := roster.Decode(text)
		assert.ErrorContains(t, err, want)
	}
}
