//go:build linux

package main

import (
	"strings"
	"testing"
)

// In each case .env is deleted too, and must come back whatever happens to notes.txt.
func TestRestoreLostSparesLaterWork(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ commands, why string }{
		{"echo rewrite > notes.txt | seq 200 >> notes.txt", "changed since"},
		{"rm notes.txt | echo anew > notes.txt", "changed since"},
		{"rm notes.txt | mkdir notes.txt; touch notes.txt/a", "changed since"},
		{"echo rewrite > notes.txt | git add notes.txt; git commit -qm module", "committed since"},
		{"echo rewrite > notes.txt; git add notes.txt; git commit -qm module; git gc -q", "committed since"},
		{"echo rewrite > notes.txt | git commit -qam other", ""},
		{"echo rewrite > notes.txt | touch notes.txt", ""},
	} {
		for name, recorder := range recorders {
			t.Run(name+"/"+test.commands, func(t *testing.T) {
				w := parallelWorld(t).furnish()
				w.sh(recorder.begin)
				for command := range strings.SplitSeq("rm .env | "+test.commands, " | ") {
					w.sh(command + " && " + recorder.after)
				}
				later := w.snapshot()["notes.txt"]
				if test.why == "" {
					w.keepfs("restore", "--lost")
				} else {
					left := w.expect(3, "keepfs", "restore", "--lost").stderr
					w.says(left, "notes.txt: it has been "+test.why)
					if now := w.snapshot()["notes.txt"]; now != later || w.lostPaths() != "notes.txt" {
						t.Fatalf("notes.txt was %s and is %s, and %q is lost", later, now, w.lostPaths())
					}
					w.follow(left, "to replace it: ")
				}
				w.holds(".env", "TOKEN=1\n")
				w.holds("notes.txt", "idea\n")
			})
		}
	}
}

func TestRestoreLostSparesLaterWorkInARenamedFolder(t *testing.T) {
	mountedAndNot(t, "mkdir data; seq 9 > data/edited; seq 8 > data/idle", func(w *world) {
		w.steps(": > data/edited; : > data/idle", "echo afternoon >> data/edited", "mv data stuff")
		left := w.expect(3, "keepfs", "restore", "--lost").stderr
		w.holds("stuff/edited", "afternoon\n")
		w.follow(left, "to replace it: ")
		w.sh("seq 9 | cmp - stuff/edited && seq 8 | cmp - stuff/idle")
	})
}

func TestUndoingARecoveryOpensTheLossAgain(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ accident, recovery, meanwhile string }{
		{"rm notes.txt", "restore --lost", "true"},
		{"rm notes.txt", "undelete", "echo more >> notes.txt"},
		{"rm notes.txt", "undo", "sed -i '$a more' notes.txt"},
		{"echo junk > notes.txt", "restore notes.txt", "true"},
	} {
		for name, recorder := range recorders {
			t.Run(name+"/"+test.recovery, func(t *testing.T) {
				w := parallelWorld(t).furnish()
				w.sh(recorder.begin)
				w.sh(test.accident)
				for _, recovery := range []string{test.recovery, "restore --lost"} {
					_, undo, _ := strings.Cut(w.sh("keepfs "+recovery).stdout, "To take this back: ")
					w.holds("notes.txt", "idea\n")
					w.sh(test.meanwhile)
					w.sh(strings.SplitN(undo, "\n", 2)[0] + " --force")
					if got := w.lostPaths(); got != "notes.txt" {
						t.Fatalf("%q is lost:\n%s", got, w.keepfs("lost", "--all").stdout)
					}
				}
			})
		}
	}
}

func TestACommitInARenamedFolderIsLaterWork(t *testing.T) {
	mountedAndNot(t, "mkdir data; seq 9 > data/module", func(w *world) {
		w.steps("echo rewrite > data/module", "mv data stuff", "git add stuff; git commit -qm module")
		w.says(w.expect(3, "keepfs", "restore", "--lost").stderr, "committed since")
		w.holds("stuff/module", "rewrite\n")
	})
}

func TestAnEditInAFolderThatTheSameCommandRenamedIsNoLoss(t *testing.T) {
	for _, command := range []string{
		"mv data stuff; sed -i s/^1$/one/ stuff/sub/table", "sed -i s/^1$/one/ data/sub/table; mv data stuff",
		"mv data stuff; echo more >> stuff/sub/table", "mv data stuff; seq 98 > stuff/sub/table",
		"mv data/sub/table data/sub/list; sed -i '$a more' data/sub/list",
	} {
		t.Run(command, func(t *testing.T) {
			mountedAndNot(t, "mkdir -p data/sub; seq 99 > data/sub/table; echo other > data/other", func(w *world) {
				w.steps(command)
				if w.lostPaths() != "" {
					w.Error(w.sh("keepfs lost; keepfs log 1").stdout)
				}
			})
		})
	}
}
