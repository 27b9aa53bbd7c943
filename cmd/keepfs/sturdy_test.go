//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// stopDaemon stops the daemon until resume, or the end of the test.
func (w *world) stopDaemon() (pid int, resume func()) {
	pid = w.rows("status")[0].PID
	resume = func() { w.must(syscall.Kill(pid, syscall.SIGCONT)) }
	w.Cleanup(resume)
	time.Sleep(100 * time.Millisecond) // for the last requests of that command
	w.must(syscall.Kill(pid, syscall.SIGSTOP))
	return pid, resume
}

func TestAProjectMayHaveAnyName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"my\u3000project", "a\u00a0b", `comma,back\040slash`, "tab\tand\nline"} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t).in("../" + name)
			w.write("notes", "idea")
			w.mount()
			time.Sleep(1500 * time.Millisecond) // the daemon looks for its mount every second
			w.sh("rm notes && undelete")
			w.holds("notes", "idea")
		})
	}
}

func TestAProgramThatLeaksFilesDoesNotStopKeepingOrRecovery(t *testing.T) {
	w := parallelWorld(t)
	w.sh("echo idea > notes; touch leaked; ulimit -n 400; keepfs mount")
	var leaked []*os.File
	var err error
	for err == nil {
		var file *os.File
		file, err = os.Open(w.path("leaked"))
		leaked = append(leaked, file)
	}
	if !errors.Is(err, syscall.ENFILE) {
		t.Errorf("after %d files: %v", len(leaked), err)
	}
	time.Sleep(1500 * time.Millisecond)
	w.sh("rm notes && undelete notes")
	for _, file := range leaked {
		file.Close()
	}
	w.await("files to open again", func() bool { return w.run("cat", "notes").stdout == "idea\n" })
}

func TestNoCommandWaitsForAStoppedDaemon(t *testing.T) {
	w := mountedWith(t, "mkdir sub; echo idea > notes")
	w.sh("rm notes; ln -s kenku ../link")
	pid, _ := w.stopDaemon()
	commands := []string{"-C kenku status", "mount kenku", "unmount kenku", "prune --all-projects", "-C link/sub undelete"}
	outputs := make(chan string)
	for _, command := range commands {
		go func() {
			outputs <- command + ": " + w.in("..").run("sh", "-c", "timeout -s KILL 20 keepfs "+command+" 2>&1; echo status $?").stdout
		}()
	}
	for range commands {
		output := <-outputs
		w.says(output, fmt.Sprint("kill -CONT ", pid))
		if strings.Contains(output, "status 0") || strings.Contains(output, "status 137") {
			t.Error(output)
		}
	}
}

func TestChangesBeneathShowAfterTheKernelDropsTheirReports(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/fanotify/max_queued_events")
	queued, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil || queued > 100_000 {
		t.Skip("the queue of reports cannot be filled here")
	}
	w := parallelWorld(t)
	w.sh("mkdir flood dir; echo old | tee dir/edited dir/gone dir/moved")
	beneath := w.open(".", os.O_RDONLY)
	w.mount()
	w.sh("ls . flood dir; cat dir/*; test ! -e dir/new")
	_, resume := w.stopDaemon()
	for i := range queued + 1 {
		w.must(unix.Mknodat(int(beneath.Fd()), fmt.Sprint("flood/", i), unix.S_IFREG|0o644, 0))
	}
	w.in(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), beneath.Fd())).sh("echo new | tee dir/edited dir/new; rm dir/gone; mv dir/moved dir/renamed")
	resume()
	w.await("the changes to show", func() bool {
		return w.run("sh", "-c", "test ! -e dir/gone -a ! -e dir/moved && grep . dir/*").stdout == "dir/edited:new\ndir/new:new\ndir/renamed:old\n"
	})
}
