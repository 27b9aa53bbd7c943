//go:build linux

package main

import (
	"os"
	"strings"
	"testing"
)

func TestABranchComesBackWithItsCollectedCommits(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("git checkout -qb side && git commit -qam only-here && git checkout -q main")
	w.mount()
	w.sh("git branch -qD side")
	w.sh("git gc -q --prune=now")
	w.says(w.keepfs("undo", "1", "--force").stdout, "Branch side is back")
	w.says(w.sh("git fsck && git log side").stdout, "only-here")
}

func TestUndoResetsTheProjectsOwnMode(t *testing.T) {
	w := parallelWorld(t).furnish()
	before := w.snapshot()
	w.mount()
	w.sh("chmod -R 777 .")
	w.unmount()
	w.keepfs("undo")
	w.is(before)
	info, err := os.Stat(w.project)
	if w.must(err); info.Mode().Perm() != 0o755 {
		t.Errorf("the project's mode is %v", info.Mode())
	}
}

func TestARebuildIsNeitherChosenNorAConflict(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("echo dist/ >> .gitignore; mkdir dist; echo one > dist/app.js")
	w.mount()
	w.sh("rm -r data; echo two > dist/app.js")
	w.sh("rm -r dist; mkdir dist; echo three > dist/app.js")
	w.says(w.keepfs("undo").stdout, "rm -r data")
	w.holds("data/character.json", "hero\n")
}

func TestUndoStillWorksAfterAFruitlessUndelete(t *testing.T) {
	w := parallelWorld(t).furnish()
	before := w.snapshot()
	w.mount()
	w.sh("git reset -q --hard")
	w.says(w.expect(3, "undelete").output(), "src/main.js", "keepfs -C "+w.project+" undo 1")
	w.keepfs("undo")
	w.is(before)
}

func TestUndeleteGivesFilesAsTheyWereBeforeTheirEvent(t *testing.T) {
	for _, script := range []string{"shred -u notes.txt", ": > .env; rm .env", "for f in notes.txt build.sh; do mv $f work; rm work; done"} {
		t.Run(script, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			before := w.snapshot()
			w.mount()
			w.sh(script)
			w.expect(0, "undelete")
			w.is(before)
		})
	}
}

func TestUndeleteTriesAgainOnceTheWayIsClear(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.mount()
	w.sh("rm build.sh")
	w.sh("rm notes.txt")
	w.sh("echo stub > notes.txt")
	w.expect(3, "undelete")
	w.sh("mv notes.txt stub")
	w.expect(0, "undelete")
	w.holds("notes.txt", "idea\n")
	w.lacks("build.sh")
}

func TestAnEventRecoveredByPathIsPassedOver(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.mount()
	w.sh("rm notes.txt")
	w.sh("rm -r data")
	w.keepfs("restore", "data")
	w.sh("mv data assets")
	w.expect(0, "undelete")
	w.holds("notes.txt", "idea\n")
	w.lacks("data")
}

// page stands in for a database.
var page = strings.Repeat("x", 4096)

func TestADatabaseIsNotPartedFromItsJournalInSilence(t *testing.T) {
	w := parallelWorld(t)
	w.write("app.db", page)
	w.write("work", "no database")
	w.mount()
	then := instant()
	w.sh("echo new > app.db")
	w.sh("echo frames > app.db-wal; echo diary > work-journal")
	w.says(w.expect(3, "keepfs", "restore", "app.db").stderr, "app.db-wal")
	w.keepfs("restore", "--at", then, "app.db", "work")
	w.holds("app.db", page)
	w.lacks("app.db-wal")
	w.holds("work-journal", "diary\n")
}

func TestADeletedJournalComesBackOnlyWithItsDatabase(t *testing.T) {
	w := parallelWorld(t)
	w.write("app.db", page)
	w.write("app.db-wal", "frames")
	w.mount()
	for _, recovery := range []string{"undelete app.db", "undelete --event 1 app.db", "keepfs restore app.db"} {
		w.sh("rm app.db*")
		w.sh(recovery)
		w.holds("app.db-wal", "frames")
	}
	w.sh("rm app.db*")
	w.sh("touch app.db")
	w.says(w.expect(3, "undelete", "app.db").stderr, "app.db-wal", "SQLite")
	w.lacks("app.db-wal")
	w.keepfs("prune", "--path", "app.db")
	w.expect(3, "undelete", "--event", "7")
	w.lacks("app.db-wal")
}

func TestAJournalComesBackOnlyWithTheVersionThatItBelongsTo(t *testing.T) {
	t.Parallel()
	const checkpoint = "printf new 1<> app.db; rm app.db-wal; "
	for _, c := range []struct {
		accident, recovery string
		journal            bool
	}{
		{"rm app.db-wal app.db", "keepfs restore app.db", true},
		{checkpoint + "printf newer 1<> app.db; rm app.db", "keepfs restore app.db", false},
		{checkpoint + "rm app.db", "undelete app.db", true},
		{"echo drop >> app.db-wal; " + checkpoint, "keepfs restore app.db", false},
	} {
		t.Run(c.accident, func(t *testing.T) {
			w := mountedWith(t, "head -c 4096 /dev/zero > app.db; echo frames > app.db-wal; touch -d yesterday app.db*")
			w.sh(c.accident)
			w.sh(c.recovery)
			if got := w.exists("app.db-wal"); got != c.journal {
				t.Errorf("after %s, that the journal is back is %v", c.recovery, got)
			}
		})
	}
}

func TestAFileMovedInFromOutsideIsNotTransient(t *testing.T) {
	w := mountedWith(t, "mkdir ../photos; echo only | tee ../notes ../other ../photos/a; touch -d 2019-01-01 ../notes ../other ../photos/a")
	w.sh("mv ../other .; echo draft > draft; rm draft")
	if events := w.rows("log"); len(events) != 0 {
		t.Errorf("the log has %+v", events)
	}
	w.sh("mv ../notes . && sort notes > notes")
	w.sh("mv ../photos . && rm -r photos")
	w.keepfs("undelete")
	w.holds("photos/a", "only\n")
	w.keepfs("restore", "notes")
	w.holds("notes", "only\n")
}
