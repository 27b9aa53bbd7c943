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
			hook() { echo "{\"hook_event_name\":\"$1\",\"session_id\":\"s\",\"cwd\":\"$PWD\",\"tool_name\":\"Bash\",\"tool_use_id\":\"$2\",\"tool_input\":{\"command\":\"true\"}}" | keepfs hook --agent claude; }
			echo brief > between; hook PreToolUse 1; rm between; hook PostToolUse 1
			keepfs undelete between; grep brief between; rm -r data`)...)
		w.says(r.stderr, "checkpoints", "build.sh", "data/", "undo --run")
		w.keepfs("undo", "--run")
		w.is(before)
	}, "off")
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
	w.keepfs("run", "rm", "notes.txt")
	w.holdLock()
	w.run(confined("bwrap", "chmod -R u+rwx _archive; rm -rf _archive data")...)
	w.keepfs("undelete", "notes.txt", "data")
}
