package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/jumpset/jumpset/internal/safe"
)

// Exit codes.
const (
	exitOK        = 0
	exitFault     = 1 // the input or the state is at fault
	exitCannotRun = 2
)

// faultError marks an error as the fault of the input or of the state. Every
// other error means that jumpset could not run.
type faultError struct{ error }

func (e faultError) Unwrap() error { return e.error }

// errReported is a fault that the command has already explained.
var errReported = faultError{errors.New("reported")}

// exitCode explains err, unless that has been done, and returns its exit code.
func exitCode(err error, stderr io.Writer) int {
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, "jumpset:", safe.Redact(err.Error()))
	}
	if errors.As(err, &faultError{}) {
		return exitFault
	}
	return exitCannotRun
}
