package describe

import (
	"fmt"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// Entries says what some of one event's entries did: "overwritten notes.txt (kept as 57)".
func Entries(entries []journal.Entry) string {
	// The first version that was destroyed is the one from before the event.
	e := &entries[max(slices.IndexFunc(entries, func(e journal.Entry) bool { return e.Destroys() && !e.IsDir() }), 0)]
	change, others := Change(e), map[string]bool{}
	for i := range entries {
		switch other := &entries[i]; {
		case other.Path != e.Path && !other.IsDir():
			others[other.Path] = true
		case other.Path == e.Path && other.ID > e.ID && e.Deletes() && !other.Deletes():
			change = "replaced"
		}
	}
	if e.Op == journal.Rename && e.Has(journal.Fresh) { // written under another name first
		return "created " + text.Escape(e.Path) + andMore(len(others))
	}
	said := change + " " + Path(e)
	if e.Has(journal.Kept) {
		said += fmt.Sprintf(" (kept as %d)", e.ID)
	}
	return said + andMore(len(others))
}

func andMore(files int) string {
	if files == 0 {
		return ""
	}
	return ", and changed " + text.Count(files, "more file")
}
