package losses

import (
	"slices"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestOnlyADeletionThatIsWhollyBackIsCancelled(t *testing.T) {
	for name, test := range map[string]struct {
		change func(deletion, recovery *journal.Event)
		want   []uint64
	}{
		"all is back":         {func(_, _ *journal.Event) {}, []uint64{1, 2}},
		"no recovery":         {func(d, _ *journal.Event) { d.UndeletedBy = 0 }, nil},
		"some is left out":    {func(d, _ *journal.Event) { d.Partly = true }, nil},
		"it overwrote too":    {func(d, r *journal.Event) { d.Tally.Entries, d.Tally.All.Overwritten, r.Tally.Entries = 4, 1, 4 }, nil},
		"it was a recovery":   {func(d, _ *journal.Event) { d.Recovery = true }, nil},
		"the undelete undone": {func(_, r *journal.Event) { r.UndoneBy = 3 }, nil},
		"more came back":      {func(_, r *journal.Event) { r.Tally.Entries, r.Tally.All.Created = 4, 3 }, nil},
		"a file was replaced": {func(_, r *journal.Event) { r.Tally.All.Overwritten = 1 }, nil},
	} {
		deletion := journal.Event{ID: 1, UndeletedBy: 2, Tally: journal.Tally{Entries: 3, All: journal.Counts{Deleted: 2, Folders: 1, Bytes: 9}}}
		recovery := journal.Event{ID: 2, Recovery: true, Tally: journal.Tally{Entries: 3, All: journal.Counts{Created: 2}}}
		test.change(&deletion, &recovery)
		if got := cancelled([]journal.Event{recovery, deletion}); !slices.Equal(got, test.want) {
			t.Errorf("%s: cancelled are %v", name, got)
		}
	}
}
