//go:build linux

package main

import (
	"os"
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
