package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

// watchForStuckMounts looks for them once a command has taken a while, since any step of any
// command may be what hangs on one. It frees those of killed daemons, and gives up on silent ones.
func (a *app) watchForStuckMounts() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	time.AfterFunc(time.Second, func() {
		if ctx.Err() != nil {
			return
		}
		stuck := daemon.FreeStuck()
		a.report(stuck)
		command, _, _ := Commands().Find(a.args)
		// A daemon must never wait on its own mount.
		if stuck != nil || command.Hidden || command.Name() == "mount" && slices.ContainsFunc(a.args, isForegroundFlag) {
			return
		}
		// These hold a terminal, or the user's program: they say it, and wait.
		lasting := slices.Contains([]string{"run", "browse"}, command.Name())
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			silence := project.Silence(a.possiblePaths())
			if ctx.Err() != nil {
				return
			}
			status := a.report(silence)
			if lasting {
				return
			} else if silence != nil {
				os.Exit(status) // nothing else takes a thread out of its wait for the kernel
			}
		}
	})
	return stop
}

func isForegroundFlag(arg string) bool { return strings.HasPrefix(arg, "--foreground") }

// possiblePaths returns the current folder, and the first arguments as if each were a path.
func (a *app) possiblePaths() []string {
	const enough = 8
	paths := []string{"."}
	for _, arg := range a.args[:min(len(a.args), enough)] {
		paths = append(paths, strings.TrimPrefix(strings.TrimPrefix(arg, "--directory="), "-C"))
	}
	return paths
}
