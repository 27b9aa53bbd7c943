//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// killDuringCopy mounts the project, and kills the daemon while it tells the kernel of a change
// beneath, and a writer has locked a page as it waits for the file to be copied.
func (w *world) killDuringCopy(change string) (pid int) {
	w.Helper()
	w.sh("echo idea > notes; yes | head -c 500M > large")
	beneath := w.beneathAnyMount()
	w.configure(`max_copy_size = "1G"`)
	w.mount()
	pid = w.rows("status")[0].PID
	waiter := w.in("/").command("sh", "-c", `printf x 1<> "$0"`, w.path("large"))
	w.must(waiter.Start())
	go func() { _ = waiter.Wait() }() // it fails with the mount
	// If the kernel looked the file up after a change, the daemon would take that for one that
	// left the size and mtime alone.
	w.await("the writer to open the file", func() bool {
		output, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", waiter.Process.Pid))
		return output == w.path("large") || errors.Is(err, os.ErrNotExist)
	})
	beneath.sh("for i in {1..8}; do " + change + "; sleep 0.01; done")
	w.must(syscall.Kill(pid, syscall.SIGKILL))
	return pid
}

func threadsOf(pid int) int {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	return len(threads)
}

func TestAKilledDaemonEndsWhileAFileChangesBeneath(t *testing.T) {
	w := newWorld(t)
	pid := w.killDuringCopy("echo more >> large")
	// A thread in the middle of the copy ends after it, however slow the disk is.
	w.await("the daemon's last thread to end", func() bool { return threadsOf(pid) == 0 })
	w.mount()
}

// killWhileNotifying leaves a thread of the daemon waiting to drop a page, as it must after a
// write beneath that left the size and mtime alone.
func (w *world) killWhileNotifying() {
	w.Helper()
	pid := w.killDuringCopy(": >> large")
	// The main thread is listed to the last, so a third is one that a slow disk still holds in the copy.
	for start := time.Now(); threadsOf(pid) > 0; time.Sleep(100 * time.Millisecond) {
		if waited := time.Since(start); waited > 5*time.Second && threadsOf(pid) == 2 || waited > time.Minute {
			return
		}
	}
	w.Skip("the daemon ended: this disk copies too fast, or this kernel lets it go")
}

func TestAMountWhoseKilledDaemonCannotEndIsHealed(t *testing.T) {
	if !slices.ContainsFunc(proc.Mounts(), func(m proc.Mount) bool { return m.Dir == fuseControls }) {
		t.Skipf("only root could free the mount: %s is not mounted", fuseControls)
	}
	w := newWorld(t)
	w.killWhileNotifying()
	w.mount()
	w.keepfs("verify")
	w.holds("notes", "idea\n")
}

func TestRootHealsSuchAMountInAContainer(t *testing.T) {
	needRoot(t)
	w := newWorld(t)
	if _, err := os.Stat(fuseControls); err == nil {
		w.must(unix.Mount("none", fuseControls, "tmpfs", 0, ""))
		defer func() { w.must(unix.Unmount(fuseControls, 0)) }()
	}
	w.killWhileNotifying()
	w.mount()
	w.holds("notes", "idea\n")
}
