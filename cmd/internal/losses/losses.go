package losses

import (
	"cmp"
	"context"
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

	kept     []uint64 // the entries whose versions can be brought back, but for
	branches []uint64 // those that moved a branch
}

// Account is the sum of some events in one project.
type Account struct {
	Losses  []Loss // first those that were not kept, then those that git could not give back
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
	own := slices.DeleteFunc(slices.Clone(entries), func(e journal.Entry) bool { return losses[e.Event] == nil })
	logged := reflogs(client, own)
	account.Commits, account.Edits = logged.commits, countEdits(client, own)
	committed := newCommitted(ctx, client, logged.formerHeads)
	made := drafts{}
	for i := range entries {
		e, loss := &entries[i], losses[entries[i].Event]
		if loss == nil || loss.Event.Recovery {
			made.disown(e)
			continue
		}
		// What the events wrote themselves is a loss only if they deleted it.
		deleted := e.Op == journal.Unlink && !e.DropsBackup()
		if e.Destroys() && !e.IsDir() && !e.Routine() && !gitsOwnState(e) && (deleted || !made.has(e)) {
			loss.add(client, e, committed)
		}
		made.note(e, &loss.Event)
	}
	for _, loss := range losses {
		if loss.Deleted+loss.Overwritten+loss.Event.Tally.Unkept > 0 {
			account.Losses = append(account.Losses, *loss)
		}
	}
	slices.SortFunc(account.Losses, func(a, b Loss) int {
		return cmp.Or(b.Event.Tally.Unkept-a.Event.Tally.Unkept, len(b.OnlyHere)-len(a.OnlyHere), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Event.ID, b.Event.ID))
	})
	return account, nil
}

func (loss *Loss) add(client *daemon.Client, e *journal.Entry, committed *committed) {
	path := e.Home()
	now, exists := lookAt(client, path)
	if exists && now.Size == e.Size && (now.Mtime.Equal(e.Mtime) || rewritten(client, e, now)) {
		return // it has been brought back
	}
	if e.Restorable() && movesBranch(e) {
		loss.branches = append(loss.branches, e.ID)
	} else if e.Restorable() {
		loss.kept = append(loss.kept, e.ID)
	}
	onlyHere := !movesBranch(e) && !committed.has(path, e)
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

// rewritten reports whether a small file has been written anew with e's bytes, as by git stash pop.
func rewritten(client *daemon.Client, e *journal.Entry, now journal.Meta) bool {
	const small = 1 << 20
	if !e.Has(journal.Kept) || !now.IsRegular() || e.Size > small {
		return false
	}
	same, err := client.Same(journal.Source{Entry: e.ID, Size: e.Size}, journal.Source{Live: e.Home(), Size: now.Size})
	return same && err == nil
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
