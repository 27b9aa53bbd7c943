package browse

import (
	"maps"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestChangesGiveTheNetEffectAndTheOldestVersion(t *testing.T) {
	type effect struct {
		op    journal.Op
		entry uint64
	}
	for name, test := range map[string]struct {
		entries []journal.Entry
		want    map[string]effect
	}{
		"git's checkout": {
			[]journal.Entry{{Op: journal.Unlink, Path: "a"}, {Op: journal.Create, Path: "a"}},
			map[string]effect{"a": {journal.Replace, 1}},
		},
		"overwritten, then deleted": {
			[]journal.Entry{{Op: journal.Write, Path: "a"}, {Op: journal.Unlink, Path: "a"}},
			map[string]effect{"a": {journal.Unlink, 1}},
		},
		"a lock file": {
			[]journal.Entry{{Op: journal.Create, Path: "lock"}, {Op: journal.Unlink, Path: "lock", Flags: journal.Fresh}},
			map[string]effect{},
		},
		"sed -i": {
			[]journal.Entry{
				{Op: journal.Create, Path: "sed1"}, {Op: journal.Replace, Path: "a"},
				{Op: journal.Rename, Path: "a", From: "sed1", Flags: journal.Fresh},
			},
			map[string]effect{"a": {journal.Replace, 2}},
		},
		"vim's save": {
			[]journal.Entry{
				{Op: journal.Rename, Path: "a~", From: "a"}, {Op: journal.Create, Path: "a"},
				{Op: journal.Unlink, Path: "a~", From: "a"},
			},
			map[string]effect{"a": {journal.Replace, 3}},
		},
	} {
		for i := range test.entries {
			test.entries[i].ID = uint64(i + 1)
		}
		c, got := changes{}, map[string]effect{}
		c.add(test.entries, false)
		for path, e := range c {
			got[path] = effect{e.Op, e.ID}
		}
		if !maps.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
