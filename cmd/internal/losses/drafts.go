package losses

import (
	"time"

	"github.com/keepfs/keepfs/journal"
)

// drafts are the files that hold only what the assessed events wrote, each with the last of them
// to change it. Overwriting a draft is no loss.
type drafts map[string]*journal.Event

// has reports whether the version that e destroyed was a draft.
func (d drafts) has(e *journal.Entry) bool {
	// An editor beneath the mount leaves no entry, only a later time.
	const slack = 100 * time.Millisecond
	author := d[e.Home()]
	return author != nil && !e.Mtime.After(author.End.Add(slack))
}

// note takes in an entry of one of the assessed events.
func (d drafts) note(e *journal.Entry, event *journal.Event) {
	switch {
	case e.Op == journal.Rename:
		d[e.Path], d[e.From] = d[e.From], nil
	case e.Op == journal.Create, e.Destroys() && !e.Has(journal.Throttled), e.Has(journal.Append) && d.has(e):
		d[e.Home()] = event
	}
}

// disown takes in an entry that somebody else made.
func (d drafts) disown(e *journal.Entry) {
	if e.Op != journal.Chmod {
		delete(d, e.Path)
	}
}
