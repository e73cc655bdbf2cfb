package lifecycle

import (
	"fmt"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
)

// Problem is a cause with its remedy. The zero value is no problem.
type Problem struct {
	Reason contract.Reason
	Cause  string
	// deadline is how long it may take to go away by itself. With none, it needs a person.
	deadline time.Duration
	// progress starts the deadline anew whenever it changes.
	progress string
}

// Await returns a problem that should go away by itself. If it does not, it becomes a Fault.
func Await(reason contract.Reason, format string, args ...any) Problem {
	return Fault(reason, format, args...).within(patience)
}

// Fault returns a problem that needs a person.
func Fault(reason contract.Reason, format string, args ...any) Problem {
	return Problem{Reason: reason, Cause: fmt.Sprintf(format, args...)}
}

func (p Problem) within(deadline time.Duration) Problem {
	p.deadline = deadline
	return p
}

// Exists is false for the zero value.
func (p Problem) Exists() bool { return p.Reason != "" }

// NeedsPerson says that the problem will not go away by itself.
func (p Problem) NeedsPerson() bool { return p.Exists() && p.deadline == 0 }

// Or returns p, unless it does not exist or only the other needs a person.
func (p Problem) Or(other Problem) Problem {
	if !p.Exists() || other.NeedsPerson() && !p.NeedsPerson() {
		return other
	}
	return p
}
