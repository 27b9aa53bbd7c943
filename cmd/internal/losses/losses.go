//go:build linux

package losses

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/journal"
)

// Loss is what one event lost that is not back.
type Loss struct {
	Event                journal.Event
	Deleted, Overwritten int
	Bytes                int64
	// OnlyHere are the paths of the versions that git does not have.
	OnlyHere []string
	// Alarming is set unless all of it looks like ordinary editing.
	Alarming bool
}

// Account is the sum of some events in one project.
type Account struct {
	Losses  []Loss // first those that git could not give back
	Edits   int    // files created or changed, outside .git
	Commits int
}

// Assess accounts for the entries of events that were made at or after since.
func Assess(ctx context.Context, client *daemon.Client, events []journal.Event, since time.Time) (Account, error) {
	var account Account
	if len(events) == 0 {
		return account, nil
	}
	entries, err := client.Entries(journal.Query{Since: since})
	if err != nil {
		return account, err
	}
	losses := map[uint64]*Loss{}
	for _, event := range events {
		losses[event.ID] = &Loss{Event: event}
	}
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return losses[e.Event] == nil })
	logged := reflogs(client, entries)
	account.Commits = logged.commits
	committed := newCommitted(ctx, client, logged.formerHeads)
	seen, edited := map[string]bool{}, map[string]bool{}
	for i := range entries {
		e, loss := &entries[i], losses[entries[i].Event]
		path := e.Home()
		_, inGit := journal.InGit(path)
		if e.IsDir() || loss.Event.Recovery || e.Has(journal.Cache|journal.Housekeeping) {
			continue
		}
		if !inGit && !journal.Rebuildable(path) && !e.Has(journal.Touch) {
			if edited[e.Path] = true; e.Deletes() {
				delete(edited, e.Path)
			} else if e.Op == journal.Rename {
				delete(edited, e.From)
			}
		}
		// Of a file's versions, the one from before the events counts, and any that was deleted.
		first := !seen[path]
		seen[path] = seen[path] || e.Op == journal.Create || e.Destroys()
		if e.Destroys() && !e.Routine() && (first || e.Op == journal.Unlink && !e.DropsBackup()) {
			loss.add(client, e, committed)
		}
	}
	account.Edits = len(edited)
	for _, loss := range losses {
		if loss.Deleted+loss.Overwritten+loss.Event.Tally.Unkept > 0 {
			account.Losses = append(account.Losses, *loss)
		}
	}
	slices.SortFunc(account.Losses, func(a, b Loss) int {
		return cmp.Or(len(b.OnlyHere)-len(a.OnlyHere), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Event.ID, b.Event.ID))
	})
	return account, nil
}

func (loss *Loss) add(client *daemon.Client, e *journal.Entry, committed *committed) {
	path := e.Home()
	now, exists := lookAt(client, path)
	if exists && now.Size == e.Size && now.Mtime.Equal(e.Mtime) {
		return // it has been brought back
	}
	onlyHere := !committed.has(path, e)
	if onlyHere {
		loss.OnlyHere = append(loss.OnlyHere, path)
	}
	loss.Bytes += e.Size
	byGit := strings.HasPrefix(cmp.Or(loss.Event.Program, loss.Event.Command), "git ")
	_, inGit := journal.InGit(path)
	if exists {
		const many = 10
		loss.Overwritten++
		gutted := now.Size == 0 && e.Size > 0 || e.Size > 1<<20 && now.Size < e.Size/10
		loss.Alarming = loss.Alarming || onlyHere && !inGit && (gutted || byGit || len(loss.OnlyHere) >= many)
	} else {
		loss.Deleted++
		loss.Alarming = loss.Alarming || onlyHere || !byGit
	}
}

func lookAt(client *daemon.Client, path string) (journal.Meta, bool) {
	at, err := journal.Locate(client.Root, path)
	if err != nil {
		return journal.Meta{}, false
	}
	defer at.Close()
	var st unix.Stat_t
	err = at.Stat(&st)
	return journal.MetaOf(&st), err == nil
}

// reflog is what entries added to the logs of git's HEADs.
type reflog struct {
	commits     int
	formerHeads []string
}

func reflogs(client *daemon.Client, entries []journal.Entry) reflog {
	var found reflog
	seen := map[string]bool{}
	for _, e := range entries {
		name, _ := journal.InGit("/" + e.Path)
		if !strings.HasSuffix(cmp.Or(name, e.Path), "logs/HEAD") || seen[e.Path] || !e.Has(journal.Append) && e.Op != journal.Create {
			continue
		}
		seen[e.Path] = true
		now, _ := lookAt(client, e.Path)
		content, _ := io.ReadAll(client.Read(journal.Source{Live: e.Path, Size: now.Size})) // what cannot be read counts for nothing
		for line := range strings.Lines(string(content[min(e.Size, int64(len(content))):])) {
			if former, _, _ := strings.Cut(line, " "); strings.Trim(former, "0") != "" && len(found.formerHeads) < 4 {
				found.formerHeads = append(found.formerHeads, former)
			}
			if strings.Contains(line, "\tcommit") {
				found.commits++
			}
		}
	}
	return found
}
