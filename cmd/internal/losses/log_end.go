package losses

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// An undelete mostly concerns the end of the log. What is here spares it the rest, which may be long.

// newestEvents returns the last events of the log, newest first.
func newestEvents(client *project.Client) ([]journal.Event, error) {
	list, err := client.Events(journal.EventQuery{Routine: true, Limit: 200})
	return list.Events, err
}

// endsLog reports whether an event's entries are the last of the log, with no other's among them.
func endsLog(client *project.Client, t *journal.Tally) bool {
	later, err := client.Entries(journal.Query{First: t.First + uint64(t.Entries), Limit: 1})
	return err == nil && len(later) == 0
}

func onlyDeleted(t *journal.Tally) bool { return t.Entries == t.All.Deleted+t.All.Folders }

// newestDeletion returns what choose would, if that is plainly the newest event that deleted anything, and else nil.
func newestDeletion(client *project.Client, q Query, only func(*Version) bool) (*Choice, error) {
	events, err := newestEvents(client)
	i := slices.IndexFunc(events, func(e journal.Event) bool { return !e.Recovery && e.Tally.All.Deleted+e.Tally.All.Folders > 0 })
	if i < 0 || events[i].Tally.Real.Deleted == 0 || events[i].Time.Before(q.Since) {
		return nil, err
	}
	newest := &events[i]
	q.Since = newest.Time
	var lookBack time.Duration
	if byAgent(newest) {
		lookBack = draftAge
	}
	if onlyDeleted(&newest.Tally) && endsLog(client, &newest.Tally) {
		q.end = newest.Tally.First + 200 // no later entry bears on these, and one that is wanted back settles it
	}
	choice, err := chooseAmong(client, q, lookBack, only, func(r *reading, client *project.Client, c candidate) (*Choice, error) {
		if r.missesAClue() {
			return nil, nil
		}
		// Other than by such a clue, no unread entry can speak against a missing file that is not the agent's own.
		if c.event.ID == newest.ID {
			c.versions = filter(c.versions, func(v *Version) bool { return r.isMissing(v) && !v.facts.agents })
		}
		return r.undeleting(client, c)
	})
	if choice == nil || choice.lastResort || choice.Event.ID != newest.ID {
		return nil, err
	}
	return choice, nil
}

// missesAClue reports whether a path that r has looked for in vain was deleted in a part of the log that it has not read.
func (r *reading) missesAClue() bool {
	if len(r.lacked) == 0 {
		return false
	}
	entries, err := r.source.Entries(journal.Query{Scope: journal.Scope{Paths: r.lacked}})
	return err != nil || slices.ContainsFunc(entries, func(e journal.Entry) bool { return e.Deletes() })
}

// ReadOpen is ReadLosses for a caller that wants nothing but the open losses. If there are none, it
// does not read what has been deleted and undeleted at the end of the log.
func ReadOpen(client *project.Client, q Query) (*Account, error) {
	const worthSkipping = 500 // entries

	if events, _ := newestEvents(client); len(events) > 0 && endsLog(client, &events[0].Tally) { // a failure comes again below
		short := q
		if short.end = takenBackFrom(events); short.end+worthSkipping < events[0].Tally.Last {
			// What came back may have the bytes of a file that is lost without it.
			if account, err := ReadLosses(client, short); err != nil || !slices.ContainsFunc(account.Versions, (*Version).Open) {
				return account, err
			}
		}
	}
	return ReadLosses(client, q)
}

// takenBackFrom returns the entry from which events, newest first, can show no loss to be open. An undelete
// that brought all back says no more than its deletion's UndeletedBy does. If that did nothing else,
// the project is as it was before both.
func takenBackFrom(events []journal.Event) uint64 {
	from := events[0].Tally.Last + 1
	for ; len(events) > 1; events = events[2:] {
		recovery, deletion := &events[0], &events[1]
		back, gone := &recovery.Tally, &deletion.Tally
		whole := deletion.UndeletedBy == recovery.ID && !deletion.Partly && !deletion.Recovery
		if !whole || back.All != (journal.Counts{Created: gone.All.Deleted}) || back.First+uint64(back.Entries) != from {
			break
		}
		if from = back.First; !onlyDeleted(gone) || gone.Entries != back.Entries || gone.First+uint64(gone.Entries) != from {
			break
		}
		from = gone.First
	}
	return from
}
