package project

import (
	"errors"
	"syscall"

	"github.com/keepfs/keepfs/journal"
)

// sentinels keep their identity across the channel, by their place in this list. So do error numbers.
var sentinels = []error{journal.ErrBusy, journal.ErrNoArchive, journal.ErrTooLarge}

// remoteError is an error that arose in the daemon.
type remoteError struct {
	Message   string
	Number    syscall.Errno
	Sentinels []int
}

func newRemoteError(err error) *remoteError {
	remote := &remoteError{Message: err.Error()}
	remote.Number, _ = errors.AsType[syscall.Errno](err)
	for i, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			remote.Sentinels = append(remote.Sentinels, i)
		}
	}
	return remote
}

func (e *remoteError) Error() string { return e.Message }

func (e *remoteError) Unwrap() (causes []error) {
	for _, i := range e.Sentinels {
		if i < len(sentinels) {
			causes = append(causes, sentinels[i])
		}
	}
	if e.Number != 0 {
		causes = append(causes, e.Number)
	}
	return causes
}
