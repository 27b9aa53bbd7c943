//go:build linux

package main

import "testing"

const makeRepository = "git init -q; git add main; git commit -qm first"

// gitPassesTheArchiveBy runs before and during around a mount, one of which makes the repository.
func gitPassesTheArchiveBy(w *world, before, during string) {
	w.configure(`archive = "project"`)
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

func TestAnArchiveLeavesTheProjectAfterItsMount(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world){
		"unmount": (*world).unmount,
		"kill":    func(w *world) { w.killDaemon(); w.in("/").sh("fusermount3 -uz " + w.project); w.keepfs("log") },
	} {
		t.Run(name, func(t *testing.T) {
			w := mountedWith(t, "echo code > main; echo TOKEN=1 > .env; "+makeRepository)
			w.sh("echo TOKEN=2 > .env")
			end(w)
			w.sh("! tar --exclude=.env -cf - . | grep -qa TOKEN=1")
			w.sh("cp -r . ../copy && rm -rf ../copy && chmod -R u+w . && git clean -qffdx")
			w.keepfs("restore", ".env")
			w.holds(".env", "TOKEN=1\n")
			w.sh("test -e " + restingArchive + "/log && keepfs verify")
		})
	}
}

func TestAnArchiveStaysOnItsDiskAndIsGuarded(t *testing.T) {
	w := parallelWorld(t)
	w.sh("mkdir ~/.local; ln -s " + otherDisk(t, "small").project + " ~/.local/share; touch main notes; " + makeRepository)
	w.keepfs("run", "--sandbox", "off", "rm", "notes")
	s := w.enabled()
	s.start()
	for _, command := range []string{"git clean -ffdx", "git clean -ffd", "rm -rf ./*", "rm -rf ~/kenku", "find . -delete", "chmod -R u+w _archive"} {
		if !blocked(s.bash(command)) {
			t.Errorf("%s passed", command)
		}
	}
	if blocked(s.bash("git clean -ffdx -e _archive")) || blocked(s.bash("git clean -fdx")) {
		t.Error("a cleaning that spares the archive was blocked")
	}
	w.sh("test -d _archive && undelete notes")
}

func TestAnOldArchiveUnpackedOverAProjectHidesNoHistory(t *testing.T) {
	w := parallelWorld(t)
	w.sh("git init -q; echo old > old; echo idea > notes")
	w.configure(`archive = "project"`)
	w.mount()
	w.sh("rm old")
	w.unmount()
	w.sh("tar cf ../old.tar _archive")
	w.configure("")
	w.steps("rm notes", "tar xf ../old.tar")
	w.sh("undelete notes && undelete old && keepfs verify")
	w.mount()
	w.sh("rm notes && undelete && keepfs log notes | grep -q 'rm notes'")
	w.holds("notes", "idea\n")
}
