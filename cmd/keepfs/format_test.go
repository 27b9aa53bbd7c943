//go:build linux

package main

import (
	"os"
	"slices"
	"testing"
)

// The fixture must never be made anew: it stands for the archives that are on users' disks.
func TestAFormat1ArchiveStillOpens(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{
		"whole":           "true",
		"in a repository": "git init -q; keepfs log; git clean -qfdx -e '/[^_]*'",
		"from its log":    "chmod u+w _archive; rm _archive/index.db; keepfs verify --repair",
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.expect(0, "tar", "-xpzf", source("testdata/format1.tar.gz"), "--no-same-owner")
			w.sh(prepare)
			w.says(w.keepfs("verify").stdout, "sound")
			var commands []string
			for _, event := range w.rows("log") {
				commands = append(commands, event.Command)
			}
			if want := []string{
				"rm leaked", "keepfs undo 3", "rm draft", "echo new > notes; echo NEW 1<> db; mv old replaced; chmod 755 db; echo more >> db",
				"rm -r data",
			}; !slices.Equal(commands, want) {
				t.Errorf("the events are %q", commands)
			}
			w.says(w.expect(1, "keepfs", "prune", "--remove-archive").stderr, "unpin 1")
			w.says(w.expect(3, "keepfs", "undo", "5").stderr, "pruned")
			w.keepfs("undo", "2")
			w.keepfs("undelete", "data")
			for name, want := range map[string]string{
				"notes": "first\n", "db": "rows\n", "old": "moved\n", "replaced": "victim\n", "draft": "back\n",
				"data/day 1": "hero\n", "data/twin": "hero\n", "data/link": "hero\n", "data/caf\xe9\n": "odd\n",
			} {
				w.holds(name, want)
			}
			w.says(w.sh(`find data db -printf '%p %M %n %Ts\n'`).stdout, "data/twin -rw------- 2 1779285900", "data/empty drwx------", "db -rw-r--r--")
			if !hasNote(w.path("data/twin")) {
				t.Error("its extended attribute is lost")
			}
		})
	}
}

// Nor must this one, of an archive that has moved out of git's way.
func TestAnArchiveInAWorkTreeStillOpens(t *testing.T) {
	w := parallelWorld(t)
	w.expect(0, "tar", "-xpzf", source("testdata/format1-in-git.tar.gz"), "--no-same-owner")
	w.says(w.keepfs("verify").stdout, "sound")
	w.holds("notes", "second\n")
	w.keepfs("restore", "--at", "start", ".")
	w.lacks("_archive")
	w.keepfs("verify")
	w.holds("notes", "first\n")
	w.holds("data/day 1", "hero\n")
}

// Nor must this one, of a project and the archive that its checkpoints wrote, with the private copy.
func TestAFormat1ArchiveOfCheckpointsStillOpens(t *testing.T) {
	t.Parallel()
	unpack := func(t *testing.T) *world { return unpackHome(t, "format1-checkpoints") }
	const changedTable, firstTable = "bae4dd1d2d31b484", "30b1fbf340681c0e"

	t.Run("its versions", func(t *testing.T) {
		w := unpack(t)
		w.says(w.keepfs("log", "--prompts").stdout, "Tidy up")
		w.keepfs("restore", "--at", "start", "--to", w.home+"/start")
		for name, want := range map[string]string{"notes": "first\n", "out.log": "one\n", "old": "moved\n", "draft": "draft\n"} {
			w.holds("../start/"+name, want)
		}
		w.says(w.sh("sha256sum ../start/data/table").stdout, firstTable)
	})
	t.Run("its copies get checksums", func(t *testing.T) {
		w := unpack(t)
		w.sh("keepfs checkpoint; printf X 1<> $(grep -lx second " + restingArchive + "/current/[0-9]*); rm notes")
		w.says(w.run("keepfs", "undelete").output(), "damaged")
		w.lacks("notes")
	})
	t.Run("its private copy", func(t *testing.T) {
		w := unpack(t)
		w.must(os.RemoveAll(w.project))
		w.in(w.home).keepfs("-C", w.project, "undelete")
		for name, want := range map[string]string{"notes": "second\n", "out.log": "one\ntwo\n", ".env": "TOKEN=1\n", "data/link": "hero\n"} {
			w.holds(name, want)
		}
		w.says(w.sh("git fsck && git log --format=%s && sha256sum data/table").stdout, "first", changedTable)
	})
}

// Nor must this one, which has pieces from checkpoints and from a mount, a hole, and linked files.
func TestAFormat2ArchiveStillOpens(t *testing.T) {
	t.Parallel()
	const firstTable, laterTable, lastTable = "045e502b87e8e2fd", "7499aff7804a7d4a", "413790e95e5232ea"
	const ends = "head -c 4 data/image; tail -c 4 data/image; stat -c %s data/image; sha256sum data/table"

	t.Run("its versions", func(t *testing.T) {
		w := unpackHome(t, "format2")
		w.keepfs("restore", "--at", "start", "--to", "../start")
		w.says(w.in("../start").sh(ends).stdout, "bootend\n1073741828", firstTable)
		w.holds("../start/notes", "first\n")
		w.holds("../start/data/twin", "hero\n")
		w.says(w.sh("keepfs restore --at later data/table && sha256sum data/table").stdout, laterTable)
	})
	t.Run("its private copy", func(t *testing.T) {
		w := unpackHome(t, "format2")
		w.must(os.RemoveAll(w.project))
		w.in(w.home).keepfs("-C", w.project, "undelete")
		w.says(w.sh(ends).stdout, "BOOTend\n1073741828", lastTable)
		w.holds("data/one", "hero\n")
	})
}

// unpackHome returns a world with a fixture's project, and with its archive in the data folder.
func unpackHome(t *testing.T, fixture string) *world {
	w := parallelWorld(t)
	w.in(w.home).expect(0, "tar", "-xpzf", source("testdata/"+fixture+".tar.gz"), "--no-same-owner")
	// The archive names its project by the folder's inode, birth and path, which are new here.
	w.sh(`printf '%s\n' "$(stat -c '%i %.9W' .)" "$PWD" > "$(echo ~/.local/share/keepfs/archives/*)/project"`)
	w.says(w.keepfs("verify").stdout, "sound")
	return w
}
