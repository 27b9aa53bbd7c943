//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestARewindToANamedCheckpointCutsARunningProcessInTwo(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh(`echo old > older; keepfs checkpoint`)
		w.sh(`exec 3>> log 4>> older 5<> page
			echo before >&3; echo before >&4; echo before >&5; echo k > key; chmod 600 key
			keepfs checkpoint good
			echo after >&3; echo after >&4; echo AFTER 1<> page; chmod 666 key`)
		w.keepfs("restore", "--exact", "--at", "good")
		w.holds("log", "before\n")
		w.holds("older", "old\nbefore\n")
		w.holds("page", "before\n")
		w.says(w.sh("stat -c %a key").stdout, "600")
	})
}

func TestAVersionFromACheckpointSaysWhich(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	w.sh("keepfs checkpoint lunch; echo 'two hours of writing' >> notes")
	later := instant()
	w.sh("rm notes")
	for _, command := range []string{"lost", "show notes", "undelete --dry-run", "restore --lost --dry-run", "undo --dry-run", "restore notes --to ../look", "restore --dry-run --at " + later} {
		w.says(w.sh("keepfs "+command).output(), "as of the checkpoint lunch (")
	}
	if said := w.keepfs("restore", "--at", "lunch").output(); strings.Contains(said, "as of") {
		t.Errorf("the very moment that was asked for is doubted:\n%s", said)
	}
}

func TestUndoingAPromptSaysWhichCheckpointItsFilesAreOf(t *testing.T) {
	w := parallelWorld(t).furnish()
	s := w.enabled()
	s.start()
	s.prompt("tidy up")
	s.bash("echo 'saved meanwhile' >> notes.txt; rm notes.txt")
	w.says(w.keepfs("undo", "--prompt", "last", "--force").stdout, "as of the checkpoint")
}

func TestAFileThatIsBeingAppendedToCanBeRestored(t *testing.T) {
	t.Parallel()
	for name, appender := range map[string]string{
		"open":     "until test -e ../stop; do echo GET; sleep 0.001; done >> out",
		"reopened": "until test -e ../stop; do echo GET >> out; sleep 0.001; done",
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(w *world, _ bool) {
				w.sh("seq 500 > out; keepfs checkpoint good")
				good := w.read("out")
				server := w.command("bash", "-c", appender)
				w.must(server.Start())
				w.await("the first line", func() bool { return w.read("out") != good })
				r := w.run("keepfs", "restore", "--at", "good", "out")
				w.write("../stop", "")
				w.must(server.Wait())
				if r.status != 0 || !strings.HasPrefix(w.read("out"), good) {
					w.Errorf("the restore exited with %d:\n%s", r.status, r.output())
				}
				w.says(w.keepfs("lost").stdout, "No open losses")
				w.keepfs("restore", "--exact", "--at", "good")
				w.holds("out", good)
				w.keepfs("verify")
			})
		})
	}
}
