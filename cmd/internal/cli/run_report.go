package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/journal"
)

// reportRun tells, on stderr, what a run has lost. It is unfinished if its command left processes running.
func (a *app) reportRun(run journal.Run, unfinished bool) {
	fmt.Fprint(a.stderr, losses.Report(run, losses.Ending{Unfinished: unfinished, Nested: insideRun()}, a.keepfsFor))
}

// insideRun reports whether this process descends from a run's command. Its events are then that run's.
func insideRun() bool {
	return slices.ContainsFunc(proc.Lineage(os.Getpid()), func(p proc.Process) bool {
		args := p.Args()
		return len(args) == 3 && args[1] == sandbox.InitCommand
	})
}
