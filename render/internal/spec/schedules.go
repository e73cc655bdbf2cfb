package spec

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// winterZones are fixed offsets that people write for a place which changes its clocks.
var winterZones = map[string]string{
	"EST": "America/New_York, or Etc/GMT+5 for that fixed offset",
	"MST": "America/Denver, or Etc/GMT+7 for that fixed offset",
}

func (p *Pool) resolveSchedule(at tree.At, given Schedule) {
	schedule := contract.Schedule{
		Cron: withSundayAsZero(given.Cron), Duration: given.Duration, TimeZone: contract.ZoneNamed(given.TimeZone),
		MinAvailableReplicas: given.MinAvailableReplicas,
	}
	p.Roster.Schedules = append(p.Roster.Schedules, schedule)
	switch err := schedule.Check(); {
	case errors.Is(err, contract.ErrTimeZone):
		at.Key("timeZone").Report(finding.InvalidValue, err.Error(),
			"write one from the IANA database, such as Europe/Berlin")
	case err != nil && given.Cron != "":
		at.Key("cron").Report(finding.InvalidValue, err.Error(),
			`write minute, hour, day, month and weekday, such as "0 8 * * 1-5"`)
	}
	if meant, ok := winterZones[schedule.TimeZone]; ok {
		at.Key("timeZone").Report(finding.InvalidValue, schedule.TimeZone+" has no summer time", "write "+meant)
	}
	if length := at.Key("duration"); length.Given() && given.Duration.Duration < time.Minute {
		length.Report(finding.InvalidValue, "it would be over before a replica woke", "write 1m or more")
	}
	p.checkFloor(at.Key("minAvailableReplicas"), given.MinAvailableReplicas)
}

var (
	weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	// untilSunday is a range that ends with the week, and its step.
	untilSunday = regexp.MustCompile(`^(?:([0-7])|(mon|tue|wed|thu|fri|sat))-(?:7|sun)(?:/([1-7]))?$`)
)

// withSundayAsZero rewrites the weekdays that a crontab takes and the cron library does not.
func withSundayAsZero(line string) string {
	fields := strings.Fields(line)
	if len(fields) != 5 {
		return line
	}
	var days []string
	for item := range strings.SplitSeq(fields[4], ",") {
		ends := untilSunday.FindStringSubmatch(strings.ToLower(item))
		switch {
		case item == "7":
			days = append(days, "0")
		case ends == nil:
			days = append(days, item)
		default:
			first, _ := strconv.Atoi(ends[1]) // 0 for a name
			step, _ := strconv.Atoi(cmp.Or(ends[3], "1"))
			for day := max(first, slices.Index(weekdays, ends[2])); day <= 7; day += step {
				days = append(days, strconv.Itoa(day%7))
			}
		}
	}
	return strings.TrimSuffix(strings.TrimSpace(line), fields[4]) + strings.Join(days, ",")
}
