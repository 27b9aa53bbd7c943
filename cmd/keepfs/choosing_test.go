//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheAccidentIsChosenOverRoutineWork(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"undelete", "undo"} {
		t.Run(command, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.write(".main.js.swp", "swap")
			w.mount()
			w.sh("rm -r data")
			for _, routine := range []string{
				"touch build.sh; git status", "git commit -qam second", "git gc -q", "rm .main.js.swp", "rm -r node_modules",
				"echo pid > server.lock; rm server.lock", "echo request >> server.log",
			} {
				w.sh(routine)
			}
			if events := w.rows("log"); len(events) != 1 || events[0].Command != "rm -r data" || events[0].Deleted != 3 {
				t.Errorf("the log has %+v", events)
			}
			w.says(w.keepfs(command).stdout, "rm -r data")
			w.holds("data/character.json", "hero\n")
			w.says(w.expect(1, "keepfs", command).output(), "routine", "rm -r node_modules")
			w.lacks("node_modules", "server.lock")
			w.keepfs("undelete", "node_modules")
			w.holds("node_modules/pad/index.js", "pad\n")
		})
	}
}

func TestTypingItAgainStepsFurtherBack(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"undelete", "undo"} {
		t.Run(command, func(t *testing.T) {
			w := mountedWith(t, "touch a b")
			both := w.snapshot()
			w.sh("rm a")
			one := w.snapshot()
			w.sh("rm b")
			w.keepfs(command)
			w.is(one)
			w.keepfs(command)
			w.is(both)
			w.expect(1, "keepfs", command)
			w.is(both)
		})
	}
}

func TestWhatCameBackCanBeLostAndUndeletedAgain(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.sh("mkdir data; for n in {1..300}; do echo $n > data/$n; done; echo old > older; " + recorder.begin)
			w.sh("rm older; " + recorder.after)
			for range 3 {
				w.sh("rm -r data; " + recorder.after)
				said := w.keepfs("undelete").stdout
				w.says(said, "Restored 300 files", "Other losses", "older: deleted")
				w.omits(said, "lost more")
				w.holds("data/300", "300\n")
			}
			w.omits(w.keepfs("undelete").stdout, "Other losses")
			w.holds("older", "old\n")
		})
	}
}

func TestWhatHasACopyIsNoLossToUndelete(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.sh("mkdir data; for n in {1..300}; do seq $n > data/$n; done; cp data/300 twin; seq 400 > notes; " + recorder.begin)
			for _, command := range []string{"rm twin", "rm -r data", "cp notes notes.bak", "rm notes", "echo fresh > notes"} {
				w.sh(command + "; " + recorder.after)
			}
			w.says(w.keepfs("undelete").stdout, "Restored 300 files")
			w.sh("rm -r data; " + recorder.after)
			w.omits(w.keepfs("undelete").stdout, "Other losses")
			w.holds("notes", "fresh\n")
		})
	}
}

func TestAnEarlierDeletionCanShowThatTheNewestIsRoutine(t *testing.T) {
	t.Parallel()
	for clue, routine := range map[string]string{"myenv/pyvenv.cfg": "rm -r myenv", "a.db": "rm a.db-shm a.db-wal"} {
		t.Run(clue, func(t *testing.T) {
			w := parallelWorld(t)
			w.sh("mkdir myenv; echo 1 | tee myenv/pyvenv.cfg myenv/python a.db a.db-shm; touch a.db-wal; echo idea > notes")
			w.mount()
			for _, command := range []string{"rm " + clue, "rm notes", routine} {
				w.sh(command)
			}
			w.says(w.keepfs("undelete").stdout, "Event 2")
			w.holds("notes", "idea\n")
		})
	}
}

func TestANewerDeletionOfADraftIsPassedOver(t *testing.T) {
	w := newWorld(t).furnish()
	w.report("rm -r data", "(echo 1 > scratch)", "sleep 0.2", "rm scratch")
	w.says(w.keepfs("undelete").stdout, "rm -r data")
	w.lacks("scratch")
}

func TestUndoOfASmallEditNamesTheLossBeforeIt(t *testing.T) {
	w := mountedWith(t, "mkdir data; touch data/{1..20}; echo old > notes")
	w.sh("rm -r data")
	w.sh("mv notes notes~; echo saved > notes; rm notes~")
	w.says(w.keepfs("undo").stdout, "rm -r data", "data/ (20 files", "undelete --event 1")
	w.holds("notes", "old\n")
}

func TestCommittedChangesAndDraftsArePassedOver(t *testing.T) {
	for _, command := range []string{"undelete", "undo"} {
		w := newWorld(t).furnish()
		w.report("rm -r data", "git rm -qr src/dice", "git mv build.sh make.sh", "sed -i s/main/x/ src/main.js", "git commit -qam tidy",
			"(echo 1 > scratch)", "rm scratch")
		w.says(w.keepfs(command).stdout, "rm -r data")
		w.holds("data/character.json", "hero\n")
		w.expect(1, "keepfs", command)
		w.keepfs("undelete", "--since", "1h")
		w.lacks("scratch", "src/dice", "build.sh")
	}
}

func TestOneCommandIsRecoveredInEveryFolderOfItsRun(t *testing.T) {
	for _, command := range []string{"undelete", "undo"} {
		w := newWorld(t)
		w.sh("mkdir ../lib; echo 1 | tee here ../lib/there ../lib/other")
		w.keepfs("run", "--also", "../lib", "rm", "here", "../lib/there")
		w.says(w.follow(w.keepfs("lost").stdout, "To list them: "), "there: deleted")
		w.keepfs(command)
		w.holds("here", "1\n")
		w.holds("../lib/there", "1\n")
	}
}

func TestRestoringAFileAgainStepsFurtherBack(t *testing.T) {
	w := mountedWith(t, "echo 1 > notes")
	for _, n := range "234" {
		w.sh("echo " + string(n) + " > notes")
	}
	for _, n := range "321" {
		w.keepfs("restore", "notes")
		w.holds("notes", string(n)+"\n")
	}
	w.says(w.expect(1, "keepfs", "restore", "notes").output(), "oldest")
	w.holds("notes", "1\n")
}

func TestARewindKeepsToTheRepositoryThatItIsTypedIn(t *testing.T) {
	w := mountedWith(t, "git init -q one; git init -q two; echo old | tee one/file two/file")
	at := instant()
	w.sh("echo new | tee one/file two/file")
	w.in("one").keepfs("restore", "--at", at)
	w.holds("one/file", "old\n")
	w.holds("two/file", "new\n")
}

func TestUndoMergesLaterEditsToOtherLines(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		for _, edit := range []string{"sed -i s/1/bad/ list", "echo b 1<> list"} {
			t.Run(name+"/"+edit, func(t *testing.T) {
				w := parallelWorld(t)
				w.sh("seq 5 > list; chmod 750 list; " + recorder.begin)
				w.sh(edit + "; " + recorder.after)
				event := fmt.Sprint(w.rows("log", "--all")[0].ID)
				w.sh("sed -i s/5/good/ list")
				w.expect(3, "keepfs", "undo", event)
				w.keepfs("undo", event, "--merge")
				w.holds("list", "1\n2\n3\n4\ngood\n")
				w.sh("test -x list && sed -i s/1/other/ list")
				w.expect(3, "keepfs", "undo", event, "--merge")
			})
		}
	}
}

func TestAServersLogStopsNoUndo(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		for _, test := range []struct{ accident, log, left string }{
			{"echo two >> old.log", "old.log", "one\ntwo\nlater\n"},
			{"echo two > new.log", "new.log", "two\nlater\n"},
			{"mkdir -p var/log; echo junk > var/other; echo two > var/log/new.log", "var/log/new.log", "two\nlater\n"},
			// These are more than lines added to a log, so the later ones are in the way.
			{"echo 2 > old.log", "old.log", ""},
			{"echo two > new.log; mv new.log old.log", "old.log", ""},
			{"echo two >> old.log; mv old.log report", "report", ""},
			{"echo two > 000005.log", "000005.log", ""},
		} {
			t.Run(name+"/"+test.accident, func(t *testing.T) {
				w := parallelWorld(t)
				w.sh("echo idea > notes; echo one > old.log; " + recorder.begin)
				w.sh("echo oops > notes; " + test.accident + "; " + recorder.after)
				event := fmt.Sprint(w.rows("log", "--all")[0].ID)
				w.sh("echo later >> " + test.log)
				if test.left == "" {
					w.says(w.expect(3, "keepfs", "undo", event).stderr, "because of later work")
					w.keepfs("undo", event, "--force")
					w.holds("old.log", "one\n")
					return
				}
				w.says(w.keepfs("undo", event).stdout, "left as they are: "+test.log)
				w.holds("notes", "idea\n")
				w.holds(test.log, test.left)
				w.lacks("var/other")
			})
		}
	}
}

func TestLaterWorkBesideALogStillStopsAnUndo(t *testing.T) {
	w := mountedWith(t, "echo idea > notes")
	w.sh("echo oops > notes; mkdir -p var/log; echo one > var/log/new.log")
	w.sh("echo later >> var/log/new.log; echo mine > var/log/work")
	w.says(w.expect(3, "keepfs", "undo", "1").stderr, "var/log", "later work has put files in it")
	w.holds("notes", "oops\n")
}

func TestUndeleteNamesOtherLargeLosses(t *testing.T) {
	w := mountedWith(t, "mkdir data; touch data/{1..20} small")
	w.sh("rm -r data")
	w.sh("rm small")
	w.says(w.keepfs("undelete").stdout, "rm small", "rm -r data", "undelete --event 1")
	w.lacks("data")
}

func TestUndeleteNeverReplacesAFile(t *testing.T) {
	w := mountedWith(t, "echo old | tee taken free")
	w.sh("rm taken free")
	w.sh("echo new > taken")
	id := fmt.Sprint(w.rows("restore", "--list", "taken")[0].ID)
	w.says(w.expect(3, "undelete").stderr, "taken", "restore --id "+id)
	w.holds("taken", "new\n")
	w.holds("free", "old\n")
	w.keepfs("restore", "--id", id)
	w.holds("taken", "old\n")
	w.says(w.keepfs("show", "taken").stdout, "new")
}

func TestUndoStopsAtLaterWorkUnlessForced(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ accident, later string }{
		{"echo bad > a", "echo work > a"},
		{"echo bad > a", "echo work >> a"},
		{"rm a", "echo work > a"},
		{"mv a b", "echo work > a"},
		{"echo bad | tee a new", "echo work >> new"},
		{"rm -r dir", "echo work > dir"},
	} {
		t.Run(test.accident+", then "+test.later, func(t *testing.T) {
			w := mountedWith(t, "mkdir dir; echo good | tee a dir/file")
			original := w.snapshot()
			w.sh(test.accident)
			w.sh(test.later)
			worked := w.snapshot()
			w.says(w.expect(3, "keepfs", "undo", "1").stderr, "undo 1 --force")
			w.is(worked)
			w.keepfs("undo", "1", "--force")
			w.is(original)
			w.keepfs("undo", "3")
			w.is(worked)
		})
	}
}

func TestUndoOfAnExchangeStopsAtLaterWork(t *testing.T) {
	w := mountedWith(t, "echo 1 > a; echo 2 > b")
	before := w.snapshot()
	w.event(call{Op: "exchange", Path: "a", Other: "b"})
	w.sh("rm b")
	w.says(w.expect(3, "keepfs", "undo", "1").stderr, "nothing was changed")
	w.keepfs("undo", "1", "--force")
	w.is(before)
}

func TestUndoLeavesUnrelatedLaterWork(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.mount()
	w.sh("git reset --hard")
	w.sh("echo later > notes.txt")
	w.sh("touch build.sh; git status")
	w.keepfs("undo", "1")
	w.holds("src/main.js", "main\nan evening of work\n")
	w.holds("notes.txt", "later\n")
}

func TestHolesInHistoryAreNamed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ settings, change, unmounted string }{
		"pruned":         {change: "echo new > hole", unmounted: "keepfs prune --path hole"},
		"excluded":       {settings: `exclude = ["hole"]`, change: "rm hole"},
		"too large":      {settings: `max_copy_size = "1k"`, change: "echo new 1<> hole"},
		"changed unseen": {change: "true", unmounted: "echo new > hole"},
		"damaged":        {change: "rm hole", unmounted: "keepfs verify; echo flip 1<> " + restingArchive + "/kept/1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			if name == "too large" && w.reflinks() { // they keep a file of any size
				w = otherDisk(t, "small")
			}
			w.configure(test.settings)
			w.sh("seq 9999 > hole; echo old > whole")
			w.mount()
			at := instant()
			w.sh(test.change + "; rm whole")
			if test.settings != "" {
				w.says(w.keepfs("log").stdout, "not kept")
			}
			w.unmount()
			w.sh(test.unmounted)
			rewind := w.expect(3, "keepfs", "restore", "--at", at)
			w.says(rewind.stderr, " hole: ")
			w.says(rewind.stdout, "not protected")
			w.holds("whole", "old\n")
			if test.change != "true" {
				w.says(w.expect(3, "keepfs", "undo", "1").stderr, " hole: ")
			}
		})
	}
}

func (w *world) reflinks() bool {
	return w.sh("cd; echo x > probe; cp --reflink=always probe clone && echo yes; rm -f probe clone").stdout != ""
}

func (w *world) configure(settings string) { w.write("../.config/keepfs/config.toml", settings) }

func TestAnEventEndsWithAPause(t *testing.T) {
	w := mountedWith(t, "touch a b c")
	w.sh("rm a; rm b; sleep 5.5; rm c")
	if events := w.rows("log"); len(events) != 2 || events[0].Deleted != 1 || events[1].Deleted != 2 {
		t.Errorf("the events are %+v", events)
	}
	w.keepfs("undo")
	if names := strings.Fields(w.sh("ls").stdout); len(names) != 1 || names[0] != "c" {
		t.Errorf("the project has %q", names)
	}
}
