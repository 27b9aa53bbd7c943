package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// reportRun tells, on stderr, what a run has lost in each of its folders. It may be unfinished, if
// its command left processes running.
func (a *app) reportRun(run journal.Run, unfinished bool) {
	var edits, commits int
	var unknown bool
	var urgent, others string // by whether git could give all of a folder's losses back
	for _, dir := range run.Folders {
		query := journal.EventQuery{Run: run.ID, Routine: true, Since: run.Time}
		account, err := assess(dir, query, a.keepfsFor(dir), func(losses.Loss) bool { return true })
		if err != nil && !errors.Is(err, journal.ErrNoArchive) {
			unknown = true
			fmt.Fprintf(a.stderr, "keepfs: cannot tell what was lost in %s: %s\n", text.Quote(dir), text.EscapeLines(err.Error()))
		}
		edits, commits = edits+account.Edits, commits+account.Commits
		if account.told == "" {
			continue
		}
		fate := "They are kept, and take up space until pruned"
		if account.unkept() {
			fate = "NOT all of them were kept"
		}
		section := fmt.Sprintf("keepfs: in %s this run deleted or overwrote files. %s:\n%s", text.Quote(dir), fate, account.told)
		if account.unkept() || len(account.Losses[0].OnlyHere) > 0 {
			urgent += section
		} else {
			others += section
		}
	}
	fmt.Fprint(a.stderr, urgent, others)

	nothing := urgent+others == "" && !unknown
	switch keepfs := a.keepfsFor(run.Folders[0]); {
	case nothing && insideRun():
		fmt.Fprintf(a.stderr, "keepfs: this run is inside another, whose report covers the folders that they share. So does: %s log\n", keepfs)
	case nothing && unfinished:
		fmt.Fprintf(a.stderr, "keepfs: nothing was lost so far. What those processes go on to do will be in: %s log\n", keepfs)
	case nothing:
		fmt.Fprintln(a.stderr, "keepfs: nothing was lost in this run.")
	case overtaken(run):
		fmt.Fprintln(a.stderr, "A run that began later has changed files too, so 'undo --run' would take back that one, not this.")
	case unknown:
		fmt.Fprintf(a.stderr, "To see what taking back the whole run would do: %s undo --run --dry-run\n", keepfs)
	default:
		fmt.Fprintf(a.stderr, "To take back the whole run, which also reverts %s and %s: %s undo --run\n",
			text.Count(edits, "edit"), text.Count(commits, "commit"), keepfs)
	}
}

// insideRun reports whether this process descends from a run's command. Its events are then that run's.
func insideRun() bool {
	return slices.ContainsFunc(proc.Lineage(os.Getpid()), func(p proc.Process) bool {
		args := p.Args()
		return len(args) == 3 && args[1] == sandbox.InitCommand
	})
}

// overtaken reports whether undo --run would choose another run.
func overtaken(run journal.Run) bool {
	projects := openProjects{}
	defer func() { _ = projects.close() }() // they were only read
	last, _, _, err := lastRun(run.Folders[0], projects)
	return err == nil && last.ID != run.ID
}
