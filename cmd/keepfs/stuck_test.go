//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// waitsInKernel reports whether a thread of pid is where no signal reaches it.
func waitsInKernel(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	return slices.ContainsFunc(threads, func(thread string) bool {
		status, _ := os.ReadFile(thread)
		return strings.Contains(string(status), "State:\tD")
	})
}

// killWhileNotifying mounts the project, and kills the daemon while it waits for the lock on a
// folder, which rm holds while it waits for the daemon.
func (w *world) killWhileNotifying() {
	w.Helper()
	w.sh("mkdir d; echo idea > d/notes; ln d/notes twin; touch d/other")
	beneath, err := os.OpenRoot(w.project)
	w.must(err)
	defer func() { w.must(beneath.Close()) }()
	w.mount()
	pid := w.rows("status")[0].PID
	w.sh("ls -l d")

	// The link makes the daemon copy the file, and the lease holds that up.
	leased, err := beneath.Open("d/notes")
	w.must(err)
	defer leased.Close()
	_, err = unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	rm := w.in("/").command("rm", w.path("d/notes"))
	w.must(err, rm.Start())
	go func() { _ = rm.Wait() }() // it fails with the mount
	w.await("the daemon to open the file", func() bool {
		lease, _ := unix.FcntlInt(leased.Fd(), unix.F_GETLEASE, 0)
		return lease != unix.F_WRLCK
	})
	w.must(beneath.Remove("d/other"))
	w.await("the daemon to wait", func() bool { return waitsInKernel(pid) })
	w.must(syscall.Kill(pid, syscall.SIGKILL))
}

func TestAMountWhoseKilledDaemonCannotEndIsHealed(t *testing.T) {
	if !slices.ContainsFunc(proc.Mounts(), func(m proc.Mount) bool { return m.Dir == fuseControls }) {
		t.Skipf("only root could free the mount: %s is not mounted", fuseControls)
	}
	w := newWorld(t)
	w.killWhileNotifying()
	w.mount()
	w.keepfs("verify")
	w.holds("d/notes", "idea\n")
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
	w.holds("d/notes", "idea\n")
}
