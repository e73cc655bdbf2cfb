package roster

import (
	"errors"
	"fmt"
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

// Compile must come before Window.
func (s *Schedule) Compile() error {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || zone == time.Local {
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
	s.starts, starts.Location = starts, zone
	return nil
}

// Window says whether the schedule is in force, and when that may next change.
func (s Schedule) Window(now time.Time) (inForce bool, until time.Time) {
	start := s.starts.Next(now.Add(-s.Duration.Duration))
	if start.After(now) {
		return false, start
	}
	return true, start.Add(s.Duration.Duration)
}
