//go:build linux

package main

import "testing"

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
