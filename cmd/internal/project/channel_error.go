package project

import (
	"slices"
	"strings"
	"syscall"
)

// remoteError is an error that arose in the daemon. For errors.Is, the errors that it wrapped there
// are known by their words, so none needs registering.
type remoteError struct {
	message string
	causes  []string
}

// causesOf returns the words of err and of all that it wraps.
func causesOf(err error) []string {
	if err == nil {
		return nil
	}
	causes := []string{err.Error()}
	switch wrapper := err.(type) { //nolint:errorlint // this is the unwrapping
	case interface{ Unwrap() error }:
		causes = append(causes, causesOf(wrapper.Unwrap())...)
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			causes = append(causes, causesOf(inner)...)
		}
	}
	return causes
}

func newRemoteError(message string, causes []string) *remoteError {
	if len(causes) == 0 { // the first release sends only the message, in which wrapping leaves colons
		for line := range strings.SplitSeq(message, "\n") {
			causes = append(append(causes, line), strings.Split(line, ": ")...)
		}
	}
	return &remoteError{message, causes}
}

func (e *remoteError) Error() string { return e.message }

func (e *remoteError) Is(target error) bool { return slices.Contains(e.causes, target.Error()) }

// Unwrap returns the error numbers among the causes, which answer for fs.ErrNotExist and its like.
func (e *remoteError) Unwrap() (numbers []error) {
	const highest = 133
	for number := syscall.Errno(1); number <= highest; number++ {
		if e.Is(number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
