package roster_test

import (
	"fmt"
	"testing"
	"time"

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

func TestAScheduleFollowsItsZone(t *testing.T) {
	pool, err := roster.Decode(
		`{"format": 1, "schedules": [{"cron": "0 8 * * 1-5", "duration": "10h", "timeZone": "Europe/Berlin"}]}`)
	require.NoError(t, err)
	for now, want := range map[string]string{
		"2026-03-27T06:59:59Z": "false 2026-03-27T07:00:00Z",
		"2026-03-27T07:00:00Z": "true 2026-03-27T17:00:00Z",
		// The clocks go forward that weekend.
		"2026-03-27T17:00:00Z": "false 2026-03-30T06:00:00Z",
	} {
		at, err := time.Parse(time.RFC3339, now)
		require.NoError(t, err)
		inForce, until := pool.Schedules[0].Window(at)
		assert.Equal(t, want, fmt.Sprint(inForce, " ", until.UTC().Format(time.RFC3339)))
	}
}
