//go:build linux

package main

import "testing"

const makeRepository = "git init -q; git add main; git commit -qm first"

// gitPassesTheArchiveBy runs before and during around a mount, one of which makes the repository.
func gitPassesTheArchiveBy(w *world, before, during string) {
	w.sh("echo code > main; echo idea > notes; echo draft > draft; " + before)
	w.mount()
	w.sh("rm notes; " + during)
	w.unmount()
	if status := w.sh("git status --short .; git add --dry-run . | wc -l").output(); status != "?? draft\n1\n" {
		w.Errorf("git sees:\n%s", status)
	}
	w.sh("git stash -qa && ! git ls-tree -r --name-only 'stash^3' | grep _archive && git stash pop -q && git clean -qfdx")
	w.keepfs("undelete", "notes")
	w.holds("notes", "idea\n")
	w.keepfs("verify")
}

func TestRootsGitPassesTheArchiveBy(t *testing.T) {
	needRoot(t)
	gitPassesTheArchiveBy(newWorld(t), makeRepository, "")
}

func TestGitPassesTheArchiveBy(t *testing.T) {
	t.Parallel()
	t.Run("a repository", func(t *testing.T) { gitPassesTheArchiveBy(parallelWorld(t), makeRepository, "") })
	t.Run("one made on the mount", func(t *testing.T) { gitPassesTheArchiveBy(parallelWorld(t), "", makeRepository) })
	t.Run("one above the project", func(t *testing.T) {
		w := parallelWorld(t)
		w.sh("git init -q; mkdir package")
		gitPassesTheArchiveBy(w.in("package"), "git add main; git commit -qm first", "")
	})
}
