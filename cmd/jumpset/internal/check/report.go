package check

import (
	"cmp"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/jumpset/jumpset/internal/safe"
)

// Status is the outcome of one check.
type Status string

// The statuses. Only Failed makes a report fail.
const (
	OK         Status = "ok"
	Warning    Status = "warning"
	Failed     Status = "failed"
	NotChecked Status = "not checked"
)

// Result is one check of one thing.
type Result struct {
	// Check keeps its meaning from release to release; the command's help lists them.
	Check   string `json:"check"`
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Message string `json:"message,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
}

// Report has every result, in the order of an installation.
type Report struct {
	Failed bool     `json:"failed"`
	Checks []Result `json:"checks"`
}

// verdict is a Result without its names. The zero value is ok.
type verdict struct {
	status          Status
	message, remedy string
}

func fail(remedy, format string, args ...any) verdict {
	return verdict{Failed, fmt.Sprintf(format, args...), remedy}
}

func (v verdict) asWarning() verdict {
	v.status = Warning
	return v
}

// unread is for an error that shows nothing of what was to be checked.
func unread(err error) verdict {
	if apierrors.IsForbidden(err) {
		return verdict{NotChecked, err.Error(), "use a context that may read it; for the target, give --target-context"}
	}
	return verdict{NotChecked, err.Error(), "run this where that server answers"}
}

func (r *Report) add(check, subject string, v verdict) {
	r.Checks = append(r.Checks, Result{check, subject, cmp.Or(v.status, OK), safe.Redact(v.message), v.remedy})
	r.Failed = r.Failed || v.status == Failed
}

func (r *Report) String() string {
	var text strings.Builder
	counts := map[Status]int{}
	for _, result := range r.Checks {
		counts[result.Status]++
		fmt.Fprintf(&text, "%-12s %-14s %s\n", result.Status, result.Check, safe.Printable(result.Subject))
		if result.Status != OK {
			fmt.Fprintf(&text, "    %s\n    remedy: %s\n",
				safe.Printable(result.Message), safe.Printable(result.Remedy))
		}
	}
	fmt.Fprintf(&text, "\n%d ok, %d failed, %d warnings, %d not checked\n",
		counts[OK], counts[Failed], counts[Warning], counts[NotChecked])
	return text.String()
}
