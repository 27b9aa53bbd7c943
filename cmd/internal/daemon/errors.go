package daemon

import (
	"fmt"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// BusyError means that a mount is in use.
type BusyError struct {
	Dir   string
	Users proc.Users // as far as they can be seen
}

func (e *BusyError) Error() string {
	if len(e.Users) == 0 {
		return text.Quote(e.Dir) + " is in use by another user's process, or has a disk mounted inside it"
	}
	return fmt.Sprintf("%s is in use by %s", text.Quote(e.Dir), e.Users)
}
