//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"
)

// The journal's tests crash at each step. These kill whole programs in the middle of their work.

const manyFiles = "mkdir tree; for i in {100..399}; do echo $i > tree/$i; done"

// interrupt starts argv, and kills victim, or else argv itself, as soon as begun holds.
func (w *world) interrupt(victim int, begun func() bool, argv ...string) {
	w.Helper()
	command := w.command(argv...)
	w.must(command.Start())
	if victim == 0 {
		victim = command.Process.Pid
	}
	for deadline := time.Now().Add(time.Minute); !begun(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			w.Errorf("%q never began", argv)
			break
		}
	}
	w.must(syscall.Kill(victim, syscall.SIGKILL))
	_ = command.Wait() // it may have finished first
}

func (w *world) heal() {
	w.Helper()
	w.await("the mount to die", func() bool { return w.in("/").run("keepfs", "-C", w.project, "log").status == 1 })
	w.says(w.in("/").expect(1, "keepfs", "-C", w.project, "undelete").stderr, "keepfs mount")
	w.mount()
	w.keepfs("verify")
}

func TestKillingTheDaemonLosesNothing(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]string{"delete": "rm $f", "overwrite": "echo new > $f", "replace": "echo new > new; mv new $f"} {
		t.Run(name, func(t *testing.T) {
			w := mountedWith(t, manyFiles)
			at, before := instant(), w.snapshot()
			script := fmt.Sprintf("set -e; for f in tree/*; do %s; [ $f != tree/120 ] || touch ../begun; done", work)
			w.interrupt(w.rows("status")[0].PID, func() bool { return w.exists("../begun") }, "bash", "-c", script)
			w.heal()
			w.keepfs("restore", "--at", at, "tree")
			w.must(os.RemoveAll(w.path("new")))
			w.is(before)
		})
	}
}

func (w *world) killDaemon() {
	w.Helper()
	w.must(syscall.Kill(w.rows("status")[0].PID, syscall.SIGKILL))
	w.await("the mount to die", func() bool { return w.in("/").run("keepfs", "-C", w.project, "log").status == 1 })
}

func TestADeadMountCanBeUnmounted(t *testing.T) {
	w := mountedWith(t, "echo idea > notes")
	w.sh("rm notes")
	w.killDaemon()
	w.unmount()
	w.keepfs("undelete")
	w.holds("notes", "idea\n")
}

func TestKillingARecoveryLeavesWholeFiles(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"daemon", "command", "command without a mount"} {
		t.Run(victim, func(t *testing.T) {
			w := mountedWith(t, manyFiles)
			before, pid := w.snapshot(), 0
			w.sh("rm tree/*")
			switch victim {
			case "daemon":
				pid = w.rows("status")[0].PID
			case "command without a mount":
				w.unmount()
			}
			w.interrupt(pid, func() bool { return w.exists("tree/120") }, "undelete")
			if pid != 0 {
				w.heal()
			}
			for name, got := range w.snapshot() {
				if got != before[name] {
					t.Errorf("%s is %s", name, got)
				}
			}
			w.keepfs("undelete", "--event", "1")
			w.is(before)
			w.await("the archive to be sound", func() bool { return w.run("keepfs", "verify").status == 0 })
		})
	}
}

func TestKillingAPruneLosesNothingElse(t *testing.T) {
	w := mountedWith(t, manyFiles+"; echo idea > notes")
	w.sh("rm tree/* notes")
	w.unmount()
	kept := w.dataArchive() + "/kept/"
	w.interrupt(0, func() bool { return !w.exists(kept + "20") }, "keepfs", "prune", "--path", "tree")
	w.keepfs("verify")
	w.keepfs("undelete", "notes")
	w.holds("notes", "idea\n")
	if slices.ContainsFunc(w.rows("restore", "--list"), func(r row) bool { return r.Path != "notes" }) || w.exists(kept+"300") {
		t.Error("the prune was not finished")
	}
}
