package contract_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
)

func TestAStoredPoolIsRead(t *testing.T) {
	pool, err := contract.DecodePool(`{"format": 1, "replicas": [{"first": 0, "last": 1}, {"first": 3, "last": 3}], "later": true}`)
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
		_, err := contract.DecodePool(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestAScheduleFollowsItsZone(t *testing.T) {
	pool, err := contract.DecodePool(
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

func TestOnlyZonesThatEveryMachineKnowsAreTaken(t *testing.T) {
	notZones := []string{"Local", "localtime", "posixrules", "posix/Europe/Berlin", "europe/berlin", "Europe"}
	for _, zone := range notZones {
		assert.ErrorIs(t, (&contract.Schedule{Cron: "0 8 * * *", TimeZone: zone}).Check(), contract.ErrTimeZone, zone)
	}

	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	embedded, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	require.NoError(t, err)
	defer embedded.Close()
	listed, err := os.ReadFile("zones.txt")
	require.NoError(t, err)
	for zone := range strings.FieldsSeq(string(listed)) {
		_, err := fs.Stat(embedded, zone)
		assert.NoError(t, err, "the watcher could not load it")
	}
}

func TestAStartThatSummerTimeSkips(t *testing.T) {
	for _, c := range [][3]string{
		{"30 2 * * *", "2027-03-28T00:00:00Z", "false 2027-03-28T01:00:00Z"},
		{"30 2 * * *", "2027-03-28T02:00:00Z", "true 2027-03-28T05:00:00Z"},
		// Two changes and a leap year's end lie between.
		{"0 8 1 7 *", "2040-08-01T00:00:00Z", "false 2041-07-01T06:00:00Z"},
	} {
		pool, err := contract.DecodePool(
			`{"format": 1, "schedules": [{"cron": "` + c[0] + `", "duration": "4h", "timeZone": "Europe/Berlin"}]}`)
		require.NoError(t, err)
		at, err := time.Parse(time.RFC3339, c[1])
		require.NoError(t, err)
		inForce, until := pool.Schedules[0].Window(at)
		assert.Equal(t, c[2], fmt.Sprint(inForce, " ", until.UTC().Format(time.RFC3339)))
	}
}
