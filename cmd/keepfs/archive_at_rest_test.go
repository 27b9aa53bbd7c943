//go:build linux

package main

import "testing"

const repositoryWithNotes = "git init -q; echo code > main; git add main; git commit -qm first; echo idea > notes; echo draft > draft"

func gitPassesTheArchiveBy(w *world) {
	w.mount()
	w.sh("rm notes")
	w.unmount()
	if status := w.sh("git status --porcelain; git add --all --dry-run").stdout; status != "?? draft\nadd 'draft'\n" {
		w.Errorf("git sees:\n%s", status)
	}
	w.sh("git stash -qa && ! git ls-tree -r --name-only 'stash^3' | grep _archive && git stash pop -q && git clean -qfdx")
	w.keepfs("undelete", "notes")
	w.holds("notes", "idea\n")
}

func TestRootsGitPassesTheArchiveBy(t *testing.T) {
	needRoot(t)
	w := newWorld(t)
	w.sh(repositoryWithNotes)
	gitPassesTheArchiveBy(w)
}

func TestGitPassesTheArchiveByWhileTheProjectIgnoresIt(t *testing.T) {
	w := parallelWorld(t)
	w.sh(repositoryWithNotes + "; echo /_archive/ >> .git/info/exclude")
	gitPassesTheArchiveBy(w)
	w.sh(": > .git/info/exclude; keepfs log; git add --all")
	if files := w.sh("git ls-files").stdout; files != "main\nnotes\n" {
		t.Errorf("git has taken in:\n%s", files)
	}
}
