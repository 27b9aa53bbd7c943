//go:build linux

package main

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// daemonAndStandby returns their process ids, once the mount has both.
func (w *world) daemonAndStandby() (daemon, standby int) {
	daemon = w.rows("status")[0].PID
	w.await("a standby", func() bool {
		standby, _ = strconv.Atoi(strings.TrimSpace(w.in("/").run("pgrep", "-P", strconv.Itoa(daemon), "-f", " standby ").stdout))
		return standby != 0
	})
	return daemon, standby
}

func (w *world) killMount() {
	daemon, standby := w.daemonAndStandby()
	w.must(syscall.Kill(daemon, syscall.SIGSTOP)) // or it could replace the standby
	w.killProcess(standby)
	w.killProcess(daemon)
	w.await("the mount to die", func() bool { return w.in("/").run("ls", w.project).status != 0 })
}

func TestARunOutlivesItsDaemon(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		before := w.snapshot()
		run := w.startRun(kind, `set -e; cd src; cat main.js > /dev/null; rm ../notes.txt; echo ready
			read; rm -r ../data; echo oops > main.js; mv ../build.sh .; git status > /dev/null; echo ready
			read; rm main.js; keepfs log > /dev/null`)
		for range 2 {
			run.expectLine("ready")
			daemon, _ := w.daemonAndStandby()
			w.killProcess(daemon)
			w.await("its end", func() bool { return syscall.Kill(daemon, 0) != nil })
			run.pressEnter()
		}
		w.says(run.finish(0), "notes.txt", "data/")
		w.await("the unmount", func() bool { return !w.mounted() })
		w.keepfs("undo", "--run")
		w.is(before)

		const log = "../.local/state/keepfs/daemon.log"
		if logged := w.read(log); strings.Count(logged, "takes over\n") != 2 || strings.Count(logged, "\n") != 2 {
			w.Errorf("the daemons logged:\n%s", logged)
		}
		w.must(os.Remove(w.path(log)))
	})
}

func TestRunReportsAfterItsMountDied(t *testing.T) {
	w := newWorld(t).furnish()
	run := w.startRun("auto", "rm notes.txt; echo deleted; read; ! rm ~/kenku/build.sh")
	run.expectLine("deleted")
	w.killMount()
	w.says(run.finish(0), "died", "notes.txt")
	w.expectUnmounted()
	w.keepfs("undelete", "notes.txt")
}

func TestRunLeavesADeadMountToAnotherRun(t *testing.T) {
	w := newWorld(t).furnish()
	first := w.startRun("auto", "read")
	second := w.startRun("off", "read; rm "+w.path("notes.txt"))
	w.killMount()
	w.says(first.finish(0), "cannot tell", "--dry-run")
	second.finish(1)
	w.in("/").keepfs("unmount", w.project)
}
