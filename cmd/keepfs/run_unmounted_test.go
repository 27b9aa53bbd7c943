//go:build linux

package main

import (
	"os"
	"syscall"
	"testing"
)

// holdLock keeps the project from being mounted, as a live database does.
func (w *world) holdLock() {
	file, err := os.Open(w.path("build.sh"))
	w.must(err, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	w.Cleanup(func() { file.Close() })
}

func TestRunTakesCheckpointsWhereItCannotMount(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		w.holdLock()
		before := w.snapshot()
		r := w.expect(0, confined(kind, `set -e
			hook() { echo "{\"hook_event_name\":\"$1\",\"session_id\":\"s\",\"cwd\":\"$PWD\",\"tool_name\":\"Bash\",\"tool_use_id\":\"$2\",\"tool_input\":{\"command\":\"make\"}}" | keepfs hook --agent claude; }
			echo brief > between; hook PreToolUse 1; rm between; hook PostToolUse 1
			keepfs undelete between; grep brief between; rm -r data`)...)
		w.says(r.stderr, "checkpoints", "build.sh", "data/", "undo --run")
		w.keepfs("undo", "--run")
		w.is(before)
	}, "off")
}

func TestACheckpointFromOutsideTakesNothingFromARun(t *testing.T) {
	w := newWorld(t).furnish()
	w.holdLock()
	before := w.snapshot()
	run := w.startRun("auto", "rm notes.txt; echo deleted; read")
	run.expectLine("deleted")
	w.keepfs("log")
	w.says(run.finish(0), "notes.txt")
	w.keepfs("undo", "--run")
	w.is(before)
}

func TestAKilledRunEndsWithTheNextCheckpoint(t *testing.T) {
	w := newWorld(t).furnish()
	w.holdLock()
	w.write("../.claude/CLAUDE.md", "rules")
	run := w.startRun("auto", "rm notes.txt ~/.claude/CLAUDE.md; echo deleted; read")
	run.expectLine("deleted")
	w.must(run.Process.Kill())
	_ = run.Wait() // it was killed
	w.keepfs("log")
	w.write("later.txt", "mine")
	w.keepfs("undo", "--run")
	w.says(w.read("../.claude/CLAUDE.md")+w.read("later.txt")+w.read("notes.txt"), "rules", "mine")
}

func TestARunWithoutAMountCannotDestroyTheArchive(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		w.holdLock()
		w.sh("rm -r node_modules") // which no checkpoint keeps
		before := w.snapshot()
		w.expect(0, confined(kind, `rm -r data; keepfs checkpoint || exit 10
			keepfs prune --older-than 0s && exit 11
			chmod -R u+w ~/.local; rm -rf ~; true`, "--allow", w.home)...)
		w.keepfs("undo", "--run")
		w.is(before)
	})
}

func TestBubblewrapCoversAnArchiveInTheProject(t *testing.T) {
	w := newWorld(t).furnish()
	w.configure(`archive = "project"`)
	w.keepfs("run", "rm", "notes.txt")
	w.holdLock()
	w.run(confined("bwrap", "chmod -R u+rwx _archive; rm -rf _archive data")...)
	w.keepfs("undelete", "notes.txt", "data")
}
