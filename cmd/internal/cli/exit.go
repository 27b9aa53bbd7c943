package cli

import (
	"errors"
	"fmt"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

const (
	exitFailed  = 1
	exitUsage   = 2
	exitPartial = 3 // a conflict, or done only in part
)

// exitError is an error with an exit status of its own. Without a message it exits in silence.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return e.message }

func usagef(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Sprintf(format, args...)}
}

// report prints err and returns the exit status for it.
func (a *app) report(err error) int {
	if err == nil {
		return 0
	}
	if message := err.Error(); message != "" {
		if a.project != "" {
			message = project.Aim(message, a.project)
		}
		if errors.Is(err, journal.ErrReadOnly) {
			message += a.outsideAdvice()
		}
		fmt.Fprintln(a.stderr, "keepfs:", text.EscapeLines(message))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	return exitFailed
}
