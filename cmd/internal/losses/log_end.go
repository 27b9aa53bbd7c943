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

// newestDeletion returns what choose would, if that is plainly the newest event that deleted anything, and else nil.
func newestDeletion(client *project.Client, q Query, only func(*Version) bool) (*Choice, error) {
	events, err := newestEvents(client)
	i := slices.IndexFunc(events, func(e journal.Event) bool { return !e.Recovery && e.Tally.All.Deleted+e.Tally.All.Folders > 0 })
	if i < 0 || events[i].Tally.Real.Deleted == 0 || events[i].Time.Before(q.Since) {
		return nil, err
	}
	newest := &events[i]
	q.Since = newest.Time
	// Earlier entries can show that a deleted file was an agent's draft or, if it was made anew, an output.
	var lookBack time.Duration
	if byAgent(newest) {
		lookBack = draftAge
	}
	room := 200 // one file that is wanted back settles it
	sample := func(v *Version) bool {
		if !only(v) || v.Event != newest.ID {
			return only(v)
		} else if v.remade || v.IsDir() {
			return false
		}
		room--
		return room >= 0
	}
	choice, err := chooseAmong(client, q, lookBack, sample, (*reading).undeleting)
	if choice == nil || choice.lastResort || choice.Event.ID != newest.ID {
		return nil, err
	}
	return choice, nil
}

// ReadOpen is ReadLosses for a caller that wants nothing but the open losses. It does not read the
// deletions at the end of the log that have been taken back.
func ReadOpen(client *project.Client, q Query) (*Account, error) {
	if events, _ := newestEvents(client); len(events) > 0 { // a failure comes again below
		// An older event may have gone on since.
		if later, err := client.Entries(journal.Query{First: events[0].Tally.Last + 1, Limit: 1}); err == nil && len(later) == 0 {
			q.end = takenBackFrom(events)
		}
	}
	return ReadLosses(client, q)
}

// takenBackFrom returns the entry from which events, newest first, are nothing but deletions that
// were each wholly undeleted at once. The project is then as it was before that entry.
func takenBackFrom(events []journal.Event) uint64 {
	from := events[0].Tally.Last + 1
	for ; len(events) > 1; events = events[2:] {
		recovery, deletion := &events[0], &events[1]
		back, gone := &recovery.Tally, &deletion.Tally
		whole := deletion.UndeletedBy == recovery.ID && !deletion.Partly && !deletion.Recovery && back.Entries == gone.Entries
		nothingElse := gone.Entries == gone.All.Deleted+gone.All.Folders && back.All == journal.Counts{Created: gone.All.Deleted}
		if !whole || !nothingElse || gone.First+uint64(gone.Entries+back.Entries) != from {
			break
		}
		from = gone.First
	}
	return from
}
