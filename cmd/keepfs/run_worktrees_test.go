//go:build linux

package main

import "testing"

func TestRunProtectsEveryWorktree(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		w.sh("git worktree add -q ../tray && echo dice > ../tray/save")
		tray := w.in("../tray")
		tray.expect(0, confined(kind, "echo x > new && git add new && git commit -qm new")...)

		before, trayBefore := w.snapshot(), tray.snapshot()
		r := w.run(confined(kind, "git worktree remove --force ../tray; rm -r data")...)
		w.says(r.stderr, "removing the worktree", "EBUSY")
		tray.expectUnmounted()
		w.keepfs("undo", "--run")
		w.is(before)
		tray.is(trayBefore)
	})
}

func TestRunExplainsANewSibling(t *testing.T) {
	w := newWorld(t).furnish()
	w.says(w.run(confined("auto", "git worktree add ../tray")...).stderr, "could not add the worktree tray")
	w.says(w.expect(0, confined("off", "git worktree add ../dice")...).stderr, "dice was made during the run")
}

func TestRunHealsTheMainWorktreeFromASibling(t *testing.T) {
	w := newWorld(t).furnish()
	w.sh("git worktree add -q ../tray")
	w.mount()
	w.killProcess(w.rows("status")[0].PID)
	w.await("the mount to die", func() bool { return w.in("/").run("ls", w.project).status != 0 })
	w.in("../tray").expect(0, confined("auto", "git commit -q --allow-empty -m new")...)
	w.expectUnmounted()
}
