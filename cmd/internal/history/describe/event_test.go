package describe

import (
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestEffectSaysWhatWasLostAndWhatWasNotKept(t *testing.T) {
	lost := journal.Counts{Deleted: 412, Folders: 9, Bytes: 38e6}
	places := []journal.Place{{Name: "a", Weight: 1}, {Name: "data/", Weight: 9}, {Name: "b", Weight: 2}}
	event := journal.Event{Tally: journal.Tally{LastReal: 1, All: lost, Real: lost, Unkept: 1, Places: places}}
	const want = "deleted 412 files, 38 MB, in data/ and 2 more; 1 file not kept"
	if got := Effect(&event); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
