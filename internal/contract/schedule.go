package contract

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Schedule keeps more replicas free for a while, again and again.
type Schedule struct {
	Cron                 string          `json:"cron"`
	Duration             metav1.Duration `json:"duration"`
	TimeZone             string          `json:"timeZone"`
	MinAvailableReplicas int32           `json:"minAvailableReplicas"`

	starts *cron.SpecSchedule
}

// ErrTimeZone says that it is a schedule's zone that is wrong, and not its cron line.
var ErrTimeZone = errors.New("no time zone has this name")

// zones are the names that Go's own time zone data has, one to a line. They are known
// without reading the host's files, which differ from one machine to the next.
//
//go:embed zones.txt
var zones string

// ZoneNamed corrects the letter case of a zone's name.
func ZoneNamed(name string) string {
	for zone := range strings.FieldsSeq(zones) {
		if strings.EqualFold(zone, name) {
			return zone
		}
	}
	return name
}

// Check says what is wrong with the schedule's zone or its cron line.
func (s *Schedule) Check() error {
	if s.TimeZone != "" && !slices.Contains(strings.Fields(zones), s.TimeZone) {
		return ErrTimeZone
	}
	if strings.Contains(s.Cron, "=") {
		return errors.New("the zone belongs in timeZone")
	}
	parsed, err := cron.ParseStandard(s.Cron)
	if err != nil {
		return fmt.Errorf("not a cron line: %w", err)
	}
	starts, fixed := parsed.(*cron.SpecSchedule)
	// The library looks five years ahead, so any day will do.
	if !fixed || starts.Next(time.Unix(0, 0).UTC()).IsZero() {
		return errors.New("it names no time that comes")
	}
	s.starts = starts
	return nil
}

// compile must come before Window.
func (s *Schedule) compile() (err error) {
	if err = s.Check(); err == nil {
		s.starts.Location, err = time.LoadLocation(s.TimeZone)
	}
	return err
}

// Window says whether the schedule is in force, and when that may next change.
func (s Schedule) Window(now time.Time) (inForce bool, until time.Time) {
	start := s.next(now.Add(-s.Duration.Duration))
	if start.After(now) {
		return false, start
	}
	return true, start.Add(s.Duration.Duration)
}

// next is the first start after a time. One that summer time skips comes when the clocks change.
func (s Schedule) next(after time.Time) time.Time {
	start := s.starts.Next(after)
	for at := after.In(s.starts.Location); ; {
		_, change := at.ZoneBounds()
		if change.IsZero() || !change.Before(start) {
			return start
		}
		_, was := at.Zone()
		_, is := change.Zone()
		unchanged := *s.starts
		unchanged.Location = time.FixedZone("", was)
		if unchanged.Next(change.Add(-time.Second)).Before(change.Add(time.Duration(is-was) * time.Second)) {
			return change
		}
		// The bound of a leap year's last day is that day's start.
		at = change.Add(24 * time.Hour)
	}
}
