package cli

import (
	"context"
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
	account, err := assess(mount.Dir, journal.EventQuery{Since: since}, "keepfs", func(loss losses.Loss) bool {
		return loss.Alarming || loss.Event.Tally.Unkept > 0
	})
	switch {
	case err != nil || account.told == "":
		return "", err
	case account.unkept():
		return "keepfs did NOT keep all the files that this command deleted or overwrote:\n" + account.told, nil
	}
	return "keepfs kept the files that this command deleted or overwrote:\n" + account.told, nil
}

// assessment is an account, with its losses put into words.
type assessment struct {
	losses.Account
	told string
}

func (a assessment) unkept() bool {
	return slices.ContainsFunc(a.Losses, func(loss losses.Loss) bool { return loss.Event.Tally.Unkept > 0 })
}

// assess accounts for the events that query finds, and tells the losses that matter.
func assess(dir string, query journal.EventQuery, keepfs string, matters func(losses.Loss) bool) (result assessment, err error) {
	const timeout = 8 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	err = withProject(dir, func(client *daemon.Client) error {
		list, err := client.Events(query)
		if err == nil {
			result.Account, err = losses.Assess(ctx, client, list.Events, query.Since)
		}
		result.Losses = slices.DeleteFunc(result.Losses, func(loss losses.Loss) bool { return !matters(loss) })
		result.told = tellLosses(ctx, client, result.Losses, keepfs)
		return err
	})
	return result, err
}

// tellLosses gives each loss with the command for it, which begins with keepfs.
func tellLosses(ctx context.Context, client *daemon.Client, all []losses.Loss, keepfs string) string {
	var out strings.Builder
	for _, loss := range all[:min(len(all), maxLossesTold)] {
		fmt.Fprintf(&out, "  %s: %s\n", describe.Command(&loss.Event, 70), describe.Effect(&loss.Event))
		if len(loss.OnlyHere) > 0 {
			fmt.Fprintf(&out, "      not in git: %s\n", text.Some(topNames(loss.OnlyHere), 4))
		} else if loss.Event.Tally.Unkept == 0 {
			fmt.Fprintln(&out, "      git has the old versions too")
		}
		remedy := loss.Remedy(ctx, client)
		if remedy.Displaces {
			fmt.Fprintln(&out, "      changed again since: getting it back moves the newer work to the archive")
		}
		if len(remedy.Commands) > 0 {
			fmt.Fprintf(&out, "      to get back: %s %s\n", keepfs, strings.Join(remedy.Commands, " && "+keepfs+" "))
		}
		if loss.Event.Tally.Unkept > 0 {
			fmt.Fprintf(&out, "      to see what was not kept: %s log %d\n", keepfs, loss.Event.ID)
		}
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
