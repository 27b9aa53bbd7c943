package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/describe"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// maxLossesTold bounds a report's list of events.
const maxLossesTold = 6

// lossesSince tells what the mounted project that holds dir has lost since the given time, and how
// to get it back. It is silent about ordinary edits.
func lossesSince(dir string, since time.Time) (string, error) {
	mount, ok := proc.KeepfsMount(physical(dir))
	if !ok {
		return "", nil
	}
	account, err := assess(mount.Dir, journal.EventQuery{Since: since})
	alarming := slices.DeleteFunc(account.Losses, func(loss losses.Loss) bool { return !loss.Alarming && loss.Event.Tally.Unkept == 0 })
	if err != nil || len(alarming) == 0 {
		return "", err
	}
	return "keepfs kept the files that this command deleted or overwrote:\n" + tellLosses(alarming, "keepfs"), nil
}

func assess(dir string, query journal.EventQuery) (account losses.Account, err error) {
	const timeout = 8 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	err = withProject(dir, func(client *daemon.Client) error {
		list, err := client.Events(query)
		if err == nil {
			account, err = losses.Assess(ctx, client, list.Events, query.Since)
		}
		return err
	})
	return account, err
}

// tellLosses gives each loss with the command for it, which begins with keepfs.
func tellLosses(all []losses.Loss, keepfs string) string {
	var out strings.Builder
	for _, loss := range all[:min(len(all), maxLossesTold)] {
		fmt.Fprintf(&out, "  %s: %s\n", describe.Command(&loss.Event, 70), describe.Effect(&loss.Event))
		if len(loss.OnlyHere) > 0 {
			fmt.Fprintf(&out, "      not in git: %s\n", text.Some(topNames(loss.OnlyHere), 4))
		} else if loss.Event.Tally.Unkept == 0 {
			fmt.Fprintln(&out, "      git has the old versions too")
		}
		fmt.Fprintf(&out, "      to get back: %s %s\n", keepfs, describe.Remedy(&loss.Event))
	}
	if more := len(all) - maxLossesTold; more > 0 {
		fmt.Fprintf(&out, "  and %s: %s log\n", text.Count(more, "more command"), keepfs)
	}
	return out.String()
}

// topNames sums paths up by their top-level folders, the fullest first. A lone file keeps its path.
func topNames(paths []string) []string {
	groups := map[string][]string{}
	var tops []string
	for _, path := range paths {
		top, _, _ := strings.Cut(path, "/")
		if groups[top] = append(groups[top], path); len(groups[top]) == 1 {
			tops = append(tops, top)
		}
	}
	slices.SortStableFunc(tops, func(a, b string) int { return len(groups[b]) - len(groups[a]) })
	for i, top := range tops {
		if files := groups[top]; len(files) == 1 || files[0] == top {
			tops[i] = text.Escape(files[0])
		} else {
			tops[i] = fmt.Sprintf("%s/ (%s)", text.Escape(top), text.Count(len(files), "file"))
		}
	}
	return tops
}

// reportRun tells, on stderr, what a run has lost in each of its folders.
func (a *app) reportRun(run journal.Run) {
	var report strings.Builder
	var edits, commits int
	for _, dir := range run.Folders {
		account, err := assess(dir, journal.EventQuery{Run: run.ID, Routine: true, Since: run.Time})
		if err != nil && !errors.Is(err, journal.ErrNoArchive) {
			fmt.Fprintf(&report, "keepfs: cannot tell what was lost in %s: %s\n", text.Quote(dir), text.EscapeLines(err.Error()))
		}
		edits, commits = edits+account.Edits, commits+account.Commits
		if len(account.Losses) > 0 {
			fmt.Fprintf(&report, "keepfs: in %s this run deleted or overwrote files. They are kept, and take up space until pruned:\n%s",
				text.Quote(dir), tellLosses(account.Losses, a.keepfsFor(dir)))
		}
	}
	if report.Len() == 0 {
		fmt.Fprintln(a.stderr, "keepfs: nothing was lost in this run.")
		return
	}
	fmt.Fprintf(a.stderr, "%sTo take back the whole run, which also reverts %s and %s: %s undo --run\n",
		report.String(), text.Count(edits, "edit"), text.Count(commits, "commit"), a.keepfsFor(run.Folders[0]))
}
