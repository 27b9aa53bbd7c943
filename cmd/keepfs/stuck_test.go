//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// killWhileNotifying mounts the project, and kills the daemon while it waits to drop a page, which
// a writer has locked while it waits for the daemon to copy the file.
func (w *world) killWhileNotifying() {
	w.Helper()
	w.sh("echo idea > notes; yes | head -c 500M > large")
	beneath := w.open("large", os.O_RDONLY)
	w.mount()
	pid := w.rows("status")[0].PID
	writer := w.in("/").command("sh", "-c", `printf x 1<> "$0"`, w.path("large"))
	w.must(writer.Start())
	go func() { _ = writer.Wait() }() // it fails with the mount
	for range 20 {
		w.must(beneath.Chmod(0o644))
		time.Sleep(10 * time.Millisecond)
	}
	w.must(syscall.Kill(pid, syscall.SIGKILL))
	time.Sleep(time.Second)
	if threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)); len(threads) == 0 {
		w.Skip("the daemon ended: this disk copies too fast, or this kernel lets it go")
	}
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
