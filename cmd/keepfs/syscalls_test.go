//go:build linux

package main

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

func setNote(path string) error { return unix.Setxattr(path, "user.note", []byte("a\tb\x00"), 0) }

func hasNote(path string) bool {
	value := make([]byte, 16)
	n, err := unix.Getxattr(path, "user.note", value)
	return err == nil && string(value[:n]) == "a\tb\x00"
}

// open opens a file until the test ends.
func (w *world) open(name string, flags int) *os.File {
	w.Helper()
	file, err := os.OpenFile(w.path(name), flags, 0o644)
	w.must(err)
	w.Cleanup(func() { file.Close() })
	return file
}

func (w *world) writeAt(file *os.File, offset int64, content string) {
	w.Helper()
	_, err := file.WriteAt([]byte(content), offset)
	w.must(err)
}

// These tests hold files open themselves, so they do not run beside others: a child that another
// test has forked would share the descriptors, and keep the mount busy.

func TestATemporaryFileCanBeGivenAName(t *testing.T) {
	w := newWorld(t)
	w.mount()
	at := instant()
	file := w.open(".", os.O_RDWR|unix.O_TMPFILE)
	w.writeAt(file, 0, "whole")
	w.must(unix.Linkat(unix.AT_FDCWD, journal.Location{Dir: int(file.Fd())}.ProcPath(), unix.AT_FDCWD, w.path("named"), unix.AT_SYMLINK_FOLLOW))
	w.holds("named", "whole")
	w.keepfs("restore", "--exact", "--at", at)
	w.lacks("named")
	w.says(w.keepfs("show", "named").stdout, "whole")
}

func TestAnOpenFileOutlivesItsNameAndSparesItsVersion(t *testing.T) {
	w := newWorld(t)
	w.write("file", "original")
	before := w.snapshot()
	w.mount()
	file := w.open("file", os.O_RDWR)
	w.sh("rm file")
	w.must(file.Chmod(0o400))
	w.writeAt(file, 0, "ORIG")
	w.must(file.Truncate(6))
	var st unix.Stat_t
	content := make([]byte, 6)
	_, err := file.ReadAt(content, 0)
	if w.must(err, unix.Fstat(int(file.Fd()), &st)); string(content) != "ORIGin" || st.Nlink != 0 || st.Mode&0o777 != 0o400 {
		t.Errorf("it holds %q, with %d links and mode %o", content, st.Nlink, st.Mode)
	}
	w.keepfs("undelete")
	w.is(before)
}

func TestLocksExcludeOtherProcesses(t *testing.T) {
	w := newWorld(t)
	w.mount()
	first, second := w.open("file", os.O_RDWR|os.O_CREATE), w.open("file", os.O_RDWR)
	w.must(unix.Flock(int(first.Fd()), unix.LOCK_EX), unix.FcntlFlock(first.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}))
	w.expect(1, "flock", "-n", "file", "true")
	if err := unix.FcntlFlock(second.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); !errors.Is(err, unix.EAGAIN) {
		t.Errorf("a second lock gave %v", err)
	}
}

func TestWatchersSeeRestoredFiles(t *testing.T) {
	w := newWorld(t)
	w.sh("echo old | tee deleted overwritten")
	w.mount()
	w.sh("rm deleted; echo new > overwritten")
	watcher, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	w.must(err)
	defer unix.Close(watcher)
	_, err = unix.InotifyAddWatch(watcher, w.project, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_MODIFY)
	w.must(err)
	w.keepfs("undo")
	events := make([]byte, 4096)
	n, err := unix.Read(watcher, events)
	w.must(err)
	w.says(string(events[:n]), "deleted", "overwritten")
}

func TestChangesBeneathTheMountShowThrough(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir dir; echo old | tee dir/{grown,rewritten,removed,replaced}")
	beneath := w.in(journal.Location{Dir: int(w.open("dir", os.O_RDONLY).Fd())}.ProcPath())
	w.mount()
	const look = "cat dir/grown dir/rewritten dir/replaced dir/added dir/removed; ls dir"
	w.run("sh", "-c", look) // fills the kernel's caches
	beneath.write("grown", "old and more\n")
	beneath.write("rewritten", "new\n")
	beneath.write("added", "added\n")
	beneath.write("draft", "other\n")
	w.must(os.Remove(beneath.path("removed")), os.Rename(beneath.path("draft"), beneath.path("replaced")))
	w.await("the changes", func() bool {
		return w.run("sh", "-c", look).stdout == "old and more\nnew\nother\nadded\nadded\ngrown\nreplaced\nrewritten\n"
	})
}

func TestInodeNumbersAndLinkCountsAreThePlainFolders(t *testing.T) {
	w := parallelWorld(t)
	const look = "stat -c '%n %i %h' a b dir"
	plain := w.sh("mkdir -p dir/sub; echo old > a; ln a b; " + look).stdout
	w.mount()
	w.sh("ln a c")
	w.sh("rm c")
	w.sh("echo new > a")
	if got := w.sh(look).stdout; got != plain {
		t.Errorf("on the mount:\n%sin the plain folder:\n%s", got, plain)
	}
	w.holds("b", "new\n")
	w.says(w.keepfs("show", "c").stdout, "old")
}

func TestAMappedWriteNeedsNothingOfItsWriter(t *testing.T) {
	w := mountedWith(t, "seq 9999 > file")
	before := w.snapshot()
	w.event(call{Op: "mmap-over", Path: "file", Size: 10})
	w.keepfs("undo")
	w.is(before)
}
