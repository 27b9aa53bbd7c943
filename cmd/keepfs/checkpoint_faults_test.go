//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// TestACheckpointSurvivesAnyFault stops a checkpoint at each of its calls that write, in turn.
func TestACheckpointSurvivesAnyFault(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"signal=KILL", "error=ENOSPC"} {
		for _, call := range []string{"write", "pwrite64", "fdatasync", "fsync", "renameat", "unlinkat"} {
			t.Run(call+" "+fault, func(t *testing.T) {
				t.Parallel()
				faults := 0
				for checkpointWithFault(t, call, fault, faults+1) {
					faults++
				}
				if faults == 0 {
					t.Errorf("a checkpoint never calls %s", call)
				}
			})
		}
	}
}

// checkpointWithFault reports whether a checkpoint got as far as the nth call.
func checkpointWithFault(t *testing.T, call, fault string, nth int) bool {
	w := newWorld(t)
	// The large files are mostly holes. Each version is a piece and a hole, and appending leaves a piece to collect.
	w.sh(`mkdir dir; for f in deleted edited appended dir/moved large longer; do echo $f > $f; done
		truncate -s 4M large longer; echo end >> longer; keepfs checkpoint start`)
	before := w.snapshot()
	w.sh("rm deleted; echo new > edited; echo more >> appended; mv dir renamed; echo new > created; echo new 1<> large; echo more >> longer")
	after := w.snapshot()
	w.run("strace", "-fo", "../trace", "-e", "trace="+call, "-e", fmt.Sprintf("inject=%s:%s:when=%d", call, fault, nth), "keepfs", "checkpoint")
	trace := w.read("../trace")
	w.keepfs("checkpoint", "end")
	if events := w.rows("log", "--all"); len(events) != 1 {
		t.Fatalf("after a fault at call %d, the changes are in %d events", nth, len(events))
	}
	w.sh("set -e; keepfs verify; keepfs prune; cd " + w.dataArchive() + `
		test $( (ls current; ls lists | grep copy) | wc -l) = 7
		test "$(find lists -type f -exec cat {} + | sort -u)" = "$(ls pieces | sort)"`)
	w.keepfs("restore", "--exact", "--at", "start")
	w.is(before)
	w.keepfs("restore", "--exact", "--at", "end")
	w.is(after)
	return strings.Contains(trace, "INJECTED") || strings.Contains(trace, "killed by SIGKILL")
}

func TestARecoveryThatIsKilledIsNotRecordedTwice(t *testing.T) {
	t.Parallel()
	for nth := 1; nth <= 4; nth++ {
		w := newWorld(t)
		w.sh("echo 1 | tee a b; mkdir d; echo 1 > d/c; keepfs checkpoint start")
		before := w.snapshot()
		w.sh("rm a; echo 2 > b; mv d e; keepfs checkpoint end")
		after := w.snapshot()
		w.run("strace", "-fo", os.DevNull, "-e", fmt.Sprint("inject=renameat,renameat2:signal=KILL:when=", nth+1), "keepfs", "undo", "1")
		w.keepfs("restore", "--exact", "--at", "end")
		w.is(after)
		w.keepfs("restore", "--exact", "--at", "start")
		w.is(before)
		w.keepfs("verify")
	}
}

func TestCheckpointsAtOnce(t *testing.T) {
	const together = `for n in 1 2 3 4; do keepfs checkpoint & pids+=($!); done; for pid in ${pids[@]}; do wait $pid || exit; done`
	w := parallelWorld(t)
	w.sh("seq 200 | split -l1")
	before := w.snapshot()
	w.sh(together)
	w.sh("rm x*; " + together)
	if events := w.rows("log"); len(events) != 1 || events[0].Deleted != 200 {
		t.Errorf("the log has %+v", events)
	}
	w.keepfs("undelete")
	w.is(before)
}

func TestACheckpointOnAFullDisk(t *testing.T) {
	w := otherDisk(t, "small")
	w.sh("echo idea > notes; keepfs checkpoint; head -c 10M /dev/urandom > big; head -c 45M /dev/zero > ../filler")
	w.says(w.expect(3, "keepfs", "checkpoint").stderr, "no room", "big")
	w.sh("echo oops > notes; cat /dev/zero >> ../filler; true")
	if r := w.run("keepfs", "checkpoint"); r.status != 3 {
		w.says(r.stderr, "is full", "still holds")
	}
	w.sh("rm ../filler; keepfs checkpoint && rm big && undelete && keepfs restore notes && keepfs verify")
	w.holds("notes", "idea\n")
}

func TestUnreadableFilesAreNamedAndLoseNothing(t *testing.T) {
	w := checkpointedWith(t, "mkdir closed; echo 1 | tee closed/old locked")
	w.sh("echo 1 > never; chmod 0 closed locked never")
	w.says(w.expect(3, "keepfs", "checkpoint").stderr, "cannot be read", "closed, never")
	w.sh("chmod 700 closed; rm -rf closed locked never")
	w.says(w.expect(3, "undelete").output(), "never", "no checkpoint had copied it")
	w.sh("chmod -R u+rwX .")
	w.holds("closed/old", "1\n")
	w.holds("locked", "1\n")
}

func TestFilesThatChangeOrVanishMeanwhile(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	w.sh(`(while ! test -e ../stop; do mkdir -p d/e; seq 20000 > d/e/f; seq $RANDOM > busy; mv d c; rm -r c; done) &
		for n in $(seq 15); do keepfs checkpoint; test $? = 0 -o $? = 3 || failed=1; done; touch ../stop; wait; test -z "$failed"`)
	w.keepfs("checkpoint")
	before := w.snapshot()
	w.sh("rm busy notes; undelete; keepfs verify")
	w.is(before)
}

func TestALinkedFileIsNeverGivenBackChanged(t *testing.T) {
	w := parallelWorld(t)
	if w.run("sh", "-c", "echo > a; cp --reflink a b").status == 0 {
		t.Skip("this disk clones files of any size")
	}
	w.configure(`max_copy_size = "1MiB"`)
	w.sh("head -c 2M /dev/urandom | tee deleted written > both; echo 1 > small")
	before := w.snapshot()
	w.says(w.keepfs("checkpoint").stderr, "Safe from deletion", "both, deleted, written")
	w.sh("test $(stat -c %h small) = 1; sleep 0.02; echo x 1<> written; echo x 1<> both; rm deleted both")
	w.says(w.expect(3, "keepfs", "undo").output(), "both", "written", "too large")
	w.lacks("both")
	w.expect(1, "keepfs", "restore", "written")
	w.says(w.expect(3, "undelete", "both").output(), "written in place")
	w.sh("test $(head -n 1 both) = x") // as it was when it was deleted
	if w.snapshot()["deleted"] != before["deleted"] {
		t.Error("the deleted file is not back")
	}
}

func TestOneCapHoldsForAllProjects(t *testing.T) {
	w := parallelWorld(t)
	if w.run("sh", "-c", "echo > a; cp --reflink a b").status == 0 {
		t.Skip("clones take no room")
	}
	w.configure("[checkpoint]\nmax_size = \"3MiB\"")
	w.sh(`set -e; head -c 2M /dev/urandom > data; keepfs checkpoint
		mkdir ../second; cd ../second; git init -q; head -c 600K /dev/urandom > committed; git add .; git commit -qm first
		head -c 700K /dev/urandom > untracked`)
	second := w.in("../second")
	if stderr := second.expect(3, "keepfs", "checkpoint").stderr; !strings.Contains(stderr, "(no room for a copy): committed\n") {
		t.Errorf("what git lacks did not come first:\n%s", stderr)
	}
	w.keepfs("prune", "--remove-archive")
	second.keepfs("checkpoint")
}

func TestCheckpointsRefuseMoreThanAProject(t *testing.T) {
	w := parallelWorld(t)
	for dir, why := range map[string]string{w.home: "home folder", w.home + "/..": "home folder", "/": "root", "nowhere": "no folder"} {
		w.says(w.expect(1, "keepfs", "-C", dir, "checkpoint").stderr, why)
	}
	w.lacks(w.home + "/.local")
}

func TestADamagedManifestLosesNoCopy(t *testing.T) {
	w := checkpointedWith(t, "mkdir dir; echo one > dir/one; echo two > dir/two")
	w.sh(`rm -r dir; cd ` + w.dataArchive() + `/current; chmod u+w .; sed -i -e 's/dir\/one/dir\/0ne/' -e '/\tdir\t/d' manifest`)
	w.keepfs("undelete", "dir")
	w.holds("dir/two", "two\n")
	w.says(w.keepfs("grep", "one").stdout, "keepfs-orphans/")
}
