//go:build linux

package main

import "testing"

func TestUndeleteNamesAnOlderLossUntilItIsBack(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	w.sh("rm notes.txt")
	w.sh("rm -r data")
	w.says(w.keepfs("undelete").stdout, "Other losses that are not back", "notes.txt")
	w.omits(w.keepfs("undelete").stdout, "not back")
}

func TestUndeleteNamesWhatIsLostWhileItWorks(t *testing.T) {
	w := newWorld(t).furnish()
	w.sh("echo dist/ >> .gitignore")
	w.write("dist/app.js", "app") // git is asked whether it tracks this, once the log has been read
	w.mount()
	w.sh("rm -r data dist")
	w.write("../shim/git", "#!/bin/sh\nrm -f \"$HOME/kenku/notes.txt\"\nPATH=${PATH#*:} exec git \"$@\"\n")
	output := w.sh("chmod +x ../shim/git; PATH=$HOME/shim:$PATH keepfs undelete").stdout
	w.lacks("notes.txt")
	w.says(output, "data/", "Other losses that are not back", "notes.txt")
}

func TestUndeleteNamesALossThatOnlyTheRestoredRepositoryShows(t *testing.T) {
	for _, packing := range []string{"git gc -q", "true"} {
		w := newWorld(t).furnish()
		w.sh("seq 100 > list; git add list; git commit -qm list; " + packing + "; echo 101 >> list")
		w.mount()
		w.sh("git checkout list")
		w.sh("rm -rf .git")
		w.says(w.keepfs("undelete").stdout, "Other losses that are not back", "list: thrown back")
	}
}

func TestUndoPassesOverACommittedMove(t *testing.T) {
	for _, move := range []string{"git mv build.sh make.sh", "git mv src/dice dice"} {
		w := newWorld(t).furnish()
		w.mount()
		w.sh("rm notes.txt")
		w.sh(move)
		w.sh("git commit -qm move")
		w.omits(w.keepfs("undo").stdout, move)
		w.holds("notes.txt", "idea\n")
	}
}
