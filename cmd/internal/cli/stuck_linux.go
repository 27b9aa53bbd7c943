package cli

import (
	"fmt"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// watchForStuckMounts looks for them once a command has taken a while, since any step of any
// command may be what hangs on one.
func (a *app) watchForStuckMounts() (stop func() bool) {
	return time.AfterFunc(time.Second, func() {
		if err := daemon.FreeStuck(); err != nil {
			fmt.Fprintln(a.stderr, "keepfs:", text.EscapeLines(err.Error()))
		}
	}).Stop
}
