//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestBadInputChangesNothing(t *testing.T) {
	w := mountedWith(t, "mkdir sub ../plain ../locked; chmod 555 ../locked; echo idea | tee notes.txt file")
	w.sh("rm notes.txt")
	before := w.snapshot()
	for _, test := range []struct {
		args   string
		status int
		says   string
	}{
		{"mount ../missing", 1, "no folder"},
		{"mount file", 1, "not a folder"},
		{"mount ../locked", 1, "read-only"},
		{"mount sub", 1, "already protected"},
		{"mount ..", 1, "home folder"},
		{"mount", 0, "already protected"},
		{"unmount ../plain", 0, "not mounted"},
		{"-C ../plain undelete", 1, "keepfs enable"},
		{"undelete note.txt", 1, "notes.txt"},
		{"undelete ../plain/x", 1, "outside"},
		{"undelete --event 99", 1, "no event 99"},
		{"restore --at teatime", 2, "14:05"},
		{"restore --at 05/06/2026", 2, "ambiguous"},
		{"restore --at 2999-01-01 --exact", 2, "future"},
		{"restore --exact", 2, "--at"},
		{"restore --id 99", 1, "no entry 99"},
		{"restore --id 1 file", 2, "--id"},
		{"restore --frobnicate", 2, "frobnicate"},
		{"undo latest", 2, " log' shows"},
		{"undo 1 --run", 2, "not both"},
		{"show file", 1, "no kept version"},
		{"pin 99", 1, "no event 99"},
		{"prune --older-than 30", 2, "30d"},
		{"prune --older-than=", 2, "empty"},
		{"prune --max-size lots", 2, "500M"},
		{"prune --path=", 2, "empty"},
		{"prune --path nothing", 1, "nothing"},
		{"prune --remove-archive --path file", 2, "alone"},
	} {
		r := w.run(strings.Fields("keepfs " + test.args)...)
		if r.status != test.status || !strings.Contains(r.output(), test.says) {
			t.Errorf("%s: want status %d and %q, got %d and:\n%s", test.args, test.status, test.says, r.status, r.output())
		}
	}
	w.is(before)
	w.in("../plain").isEmpty()
	w.in("../locked").isEmpty()
	w.says(w.keepfs("show", "notes.txt").stdout, "idea")
}

func (w *world) isEmpty() {
	w.Helper()
	if left, err := os.ReadDir(w.project); err != nil || len(left) > 0 {
		w.Errorf("%s holds %v: %v", w.project, left, err)
	}
}

func TestANewerArchiveIsLeftAlone(t *testing.T) {
	w := parallelWorld(t)
	w.write("_archive/FORMAT", "keepfs archive format 3\n")
	before := w.in("_archive").snapshot()
	for _, args := range []string{"mount", "undelete", "log", "verify --repair", "prune --remove-archive"} {
		w.says(w.expect(1, strings.Fields("keepfs "+args)...).stderr, "newer keepfs")
	}
	w.in("_archive").is(before)
}

func TestRootMountSaysHowToGetFUSE(t *testing.T) {
	needRoot(t)
	for hide, want := range map[string]string{
		`mount --bind /dev/null "$(command -v fusermount3)"`: "apt install fuse3",
		"mount --bind /dev/null /dev/fuse":                   "modprobe fuse",
	} {
		w := newWorld(t)
		script := fmt.Sprintf("chown %d . && %s && setpriv --reuid=%[1]d keepfs mount", nobody, hide)
		w.says(w.expect(1, "unshare", "--mount", "sh", "-c", script).stderr, want)
		w.isEmpty()
	}
}

func TestRootMountRefusesToHideAnotherDisk(t *testing.T) {
	needRoot(t)
	w := newWorld(t)
	w.sh("mkdir disk && mount -t tmpfs disk disk")
	refusal := w.run("keepfs", "mount")
	w.sh("umount disk && rmdir disk")
	if w.says(refusal.stderr, "kenku/disk"); refusal.status != 1 {
		t.Errorf("it exited with %d", refusal.status)
	}
	w.isEmpty()
}
