//go:build linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
)

// leaveShell runs script in a shell that stays until the test ends, and returns its pid.
func (w *world) leaveShell(script string) int {
	w.Helper()
	command := w.command("bash", "-c", script+" && echo ready && read")
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	w.must(inErr, outErr, command.Start())
	w.Cleanup(func() {
		stdin.Close()
		_ = command.Wait() // read fails, as it is meant to
	})
	_, err := bufio.NewReader(stdout).ReadString('\n')
	w.must(err)
	return command.Process.Pid
}

func TestAMountThatKeptNothingLeavesNothing(t *testing.T) {
	w := parallelWorld(t)
	w.says(w.sh("keepfs mount; keepfs status").output(), "cd .", "reboot", "NOT protected")
	if status := w.rows("status")[0]; !status.Mounted || status.PID == 0 {
		t.Errorf("the status is %+v", status)
	}
	w.unmount()
	if w.rows("status")[0].Mounted {
		t.Error("it is still said to be mounted")
	}
	w.isEmpty()
}

func TestABusyUnmountNamesWhoIsInTheWay(t *testing.T) {
	w := mountedWith(t, "touch file")
	pid := w.leaveShell("true")
	w.says(w.in("/").expect(1, "keepfs", "unmount", w.project).stderr, fmt.Sprint(pid), "bash")
	w.sh("rm file && undelete")
}

func TestMountRefusesToSplitALock(t *testing.T) {
	w := parallelWorld(t)
	pid := w.leaveShell("exec 3<> db && flock 3")
	w.says(w.expect(1, "keepfs", "mount").stderr, fmt.Sprint(pid), "db", "--force")
	w.mount("--force")
}

func TestTheArchiveIsOutOfReach(t *testing.T) {
	w := mountedWith(t, "mkdir dir; touch file kept")
	w.sh("rm kept")
	for _, script := range []string{
		"ls -A | grep -e archive -e keepfs", "ls _archive", "cat _archive/log", "mkdir _archive", "touch _archive", "rmdir _archive",
		"mv _archive seen", "mv -T dir _archive", "ln file _archive", "ln -s file _archive", "mv ~/kenku ~/moved", "ln file ../link",
	} {
		if w.run("bash", "-c", script).status == 0 {
			t.Errorf("%s worked", script)
		}
	}
	w.sh("mkdir dir/_archive && undelete && test -e kept")
}

func TestAProjectsOwnArchiveFolderStaysItsOwn(t *testing.T) {
	w := parallelWorld(t)
	w.configure(`archive = "project"`)
	w.write("_archive/log", "mine\n")
	w.mount()
	w.sh("rm -r _archive")
	w.keepfs("undelete")
	w.unmount()
	w.holds("_archive.keepfs/FORMAT", "keepfs archive format 2\n")
	w.keepfs("prune", "--remove-archive")
	w.lacks("_archive.keepfs")
	w.holds("_archive/log", "mine\n")
}

func TestAThousandDescriptorsAreEnough(t *testing.T) {
	w := parallelWorld(t)
	w.sh("mkdir -p tree/{1..1100} && touch tree/{1..1100}/file")
	before := w.snapshot()
	w.sh("ulimit -n 1024; keepfs mount && cd . && rm -r tree && undelete")
	w.is(before)
}

func TestRootAllowsOthersWithTheirOwnPermissions(t *testing.T) {
	needRoot(t)
	w := newWorld(t)
	w.sh("mkdir -m 1777 shared; echo root | tee shared/roots private; chmod 600 private")
	w.mount("--allow-other")
	asNobody := func(script string) result {
		return w.run("setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups", "sh", "-c", script)
	}
	if r := asNobody("mkdir shared/dir && echo mine > shared/dir/file"); r.status != 0 {
		t.Fatal(r.output())
	}
	asNobody("rm -r shared/dir")
	w.sh("echo changed > private")
	for _, script := range []string{"cat private", "rm -f shared/roots", "touch new", "keepfs show private", "keepfs undelete", "keepfs prune --max-size 0"} {
		if asNobody(script).status == 0 {
			t.Errorf("another user could %s", script)
		}
	}
	w.keepfs("undelete")
	if owners := w.sh("stat -c %u:%g shared/dir shared/dir/file").stdout; owners != strings.Repeat(fmt.Sprintf("%d:%[1]d\n", nobody), 2) {
		t.Errorf("the owners are %q", owners)
	}
	w.unmount()
	if asNobody("cat "+w.dataArchive()+"/log || ls "+w.dataArchive()+"/kept").status == 0 {
		t.Error("another user can read the archive")
	}
}

func TestAForegroundMountEndsWithCtrlC(t *testing.T) {
	w := parallelWorld(t)
	w.write("notes", "idea")
	command := w.in("/").command("keepfs", "mount", "--foreground", w.project)
	stdout, err := command.StdoutPipe()
	w.must(err, command.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	w.sh("rm notes")
	w.must(err, command.Process.Signal(os.Interrupt), command.Wait())
	if w.mounted() {
		t.Error("it is still mounted")
	}
	w.says(w.keepfs("show", "notes").stdout, "idea")
}

func TestTheFirstMountSaysWhatToLeaveOutOfShipments(t *testing.T) {
	w := parallelWorld(t)
	w.configure(`archive = "project"`)
	w.says(w.sh("touch file; keepfs mount").stdout, "tar --exclude=_archive", ".dockerignore")
	w.sh("rm file")
	w.unmount()
	if again := w.sh("keepfs mount").stdout; strings.Contains(again, "tar") {
		t.Errorf("the second mount said:\n%s", again)
	}
}

func TestAMountWhoseArchiveIsInTheDataFolder(t *testing.T) {
	for name, data := range map[string]func(*testing.T) *world{
		"on the same disk": func(t *testing.T) *world { return newWorld(t) },
		"on another":       func(t *testing.T) *world { return otherDisk(t, "btrfs") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.configure(`archive = "data"`)
			w.sh("mkdir ../.local && ln -s " + data(t).project + " ../.local/share")
			w.sh("mkdir dir; echo idea > dir/notes; echo text > file; head -c 20M /dev/urandom > large")
			before, links := w.snapshot(), w.sh("stat -c %h .").stdout
			w.mount()
			w.says(w.sh("stat -c %h .").stdout, links)
			w.sh("rm -r dir; echo new 1<> file; : > large")
			w.keepfs("undo")
			w.is(before)
			w.unmount()
			w.lacks("_archive")
			w.is(before)
			w.keepfs("verify")
		})
	}
}

func TestCheckpointsAndMountsShareOneHistory(t *testing.T) {
	w := parallelWorld(t)
	w.sh("echo 1 | tee before during after")
	want := w.snapshot()
	w.sh("keepfs checkpoint && rm before && keepfs mount && cd . && rm during")
	w.unmount()
	w.sh("rm after && keepfs undelete before during after")
	w.is(want)
}

func TestAMountNamesOrphans(t *testing.T) {
	w := mountedWith(t, "touch file")
	w.sh("rm file")
	w.unmount()
	w.sh("(cd " + restingArchive + "; chmod u+w kept; echo stray > kept/99); keepfs verify --repair; true")
	_, advice, _ := strings.Cut(w.sh("keepfs mount").stderr, "whose names were lost: 1. To see them: ")
	advice, _, _ = strings.Cut(advice, "\n")
	w.says(w.sh(advice).stdout, "keepfs-orphans/")
}
