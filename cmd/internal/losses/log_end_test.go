package losses

import (
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestOnlyDeletionsThatAreWhollyBackAreLeftUnread(t *testing.T) {
	pair := func(id, first uint64) (recovery, deletion journal.Event) {
		return journal.Event{ID: id + 1, Recovery: true, Tally: journal.Tally{First: first + 3, Last: first + 5, Entries: 3, All: journal.Counts{Created: 2}}},
			journal.Event{ID: id, UndeletedBy: id + 1, Tally: journal.Tally{First: first, Last: first + 2, Entries: 3, All: journal.Counts{Deleted: 2, Folders: 1, Bytes: 9}}}
	}
	for name, test := range map[string]struct {
		change func(deletion, recovery *journal.Event)
		unread uint64 // of the changed pair's six entries
	}{
		"it is not recovered":        {func(d, _ *journal.Event) { d.UndeletedBy = 0 }, 0},
		"some is left out":           {func(d, _ *journal.Event) { d.Partly = true }, 0},
		"it was a recovery":          {func(d, _ *journal.Event) { d.Recovery = true }, 0},
		"more came back":             {func(_, r *journal.Event) { r.Tally.All.Created = 3 }, 0},
		"a file was replaced":        {func(_, r *journal.Event) { r.Tally.All.Overwritten = 1 }, 0},
		"others wrote while it came": {func(_, r *journal.Event) { r.Tally.First-- }, 0},
		"others wrote while it went": {func(d, _ *journal.Event) { d.Tally.First-- }, 3},
		"it overwrote too":           {func(d, _ *journal.Event) { d.Tally.All.Folders, d.Tally.All.Overwritten = 0, 1 }, 3},
	} {
		for changed, want := range []uint64{17 - test.unread, 11 - test.unread, 5} {
			events := make([]journal.Event, 6)
			events[0], events[1] = pair(5, 11)
			events[2], events[3] = pair(3, 5)
			test.change(&events[2*changed+1], &events[2*changed])
			if got := takenBackFrom(events[:4]); got != want {
				t.Errorf("%s in pair %d: the log is read up to %d, and not %d", name, changed, got, want)
			}
		}
	}
}
