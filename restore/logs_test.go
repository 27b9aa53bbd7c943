package restore

import (
	"maps"
	"slices"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestALogIsGrowingIfNothingElseHasHappenedToIt(t *testing.T) {
	file, folder := journal.Meta{Mode: 0o100644}, journal.Meta{Mode: impliedFolder}
	var entries []journal.Entry
	for _, path := range []string{"a.log", "logs/day-1.log", "notes", "db/000005.log", "emptied.log", "renamed.log", "moved/deep/a.log"} {
		entries = append(entries, journal.Entry{Op: journal.Write, Flags: journal.Append, Path: path, Meta: file})
	}
	entries = append(entries,
		journal.Entry{Op: journal.Create, Path: "new.log", Meta: file},
		journal.Entry{Op: journal.Chmod, Path: "logs", Meta: folder},
		journal.Entry{Op: journal.Truncate, Path: "emptied.log", Meta: file},
		journal.Entry{Op: journal.Rename, Path: "report", From: "renamed.log", Meta: file},
		journal.Entry{Op: journal.Rename, Path: "moved", From: "old", Meta: folder},
	)
	if got := slices.Sorted(maps.Keys(growingLogs(entries))); !slices.Equal(got, []string{"a.log", "logs/day-1.log", "new.log"}) {
		t.Errorf("growing are %q", got)
	}
}
