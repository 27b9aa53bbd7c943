//go:build linux

package main

import (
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
	w.holds("notes", "first\n")
	w.holds("data/day 1", "hero\n")
}
