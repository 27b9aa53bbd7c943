//go:build linux

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// liveRun is a keepfs run whose script has started.
type liveRun struct {
	*exec.Cmd
	w      *world
	stdin  *os.File
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func (w *world) startRun(kind, script string) *liveRun {
	w.Helper()
	r := &liveRun{Cmd: w.command(confined(kind, "echo; "+script)...), w: w}
	input, stdin, inErr := os.Pipe()
	stdout, output, outErr := os.Pipe()
	w.must(inErr, outErr, stdout.SetReadDeadline(time.Now().Add(commandTimeout)))
	w.Cleanup(func() { stdin.Close(); stdout.Close() })
	r.stdin, r.stdout, r.Stdin, r.Stdout, r.Stderr = stdin, bufio.NewReader(stdout), input, output, &r.stderr
	w.must(r.Start(), input.Close(), output.Close())
	r.expectLine("")
	return r
}

func (r *liveRun) expectLine(want string) {
	r.w.Helper()
	if line, err := r.stdout.ReadString('\n'); line != want+"\n" {
		r.w.Fatalf("the command printed %q, not %q (%v)", line, want, err)
	}
}

func (r *liveRun) pressEnter() { _, _ = r.stdin.WriteString("\n") }

// finish answers the script's read, and returns stderr once keepfs run has exited with status.
func (r *liveRun) finish(status int) string {
	r.w.Helper()
	r.pressEnter()
	if _ = r.Wait(); r.ProcessState.ExitCode() != status {
		r.w.Fatalf("%v, not %d:\n%s", r.ProcessState, status, &r.stderr)
	}
	return r.stderr.String()
}

func (r *liveRun) supervisor() int {
	pid, err := strconv.Atoi(strings.TrimSpace(r.w.in("/").expect(0, "pgrep", "-P", strconv.Itoa(r.Process.Pid), "-f", "run-supervisor").stdout))
	r.w.must(err)
	return pid
}

func (w *world) killProcess(pid int) {
	w.Helper()
	w.must(syscall.Kill(pid, syscall.SIGKILL))
}

func TestRunPassesSignalsOn(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		run := w.startRun(kind, `trap 'echo int' INT; trap 'echo term; exit 5' TERM; echo ready; while :; do sleep 0.05; done`)
		run.expectLine("ready")
		w.must(syscall.Kill(-run.Process.Pid, syscall.SIGINT)) // as a terminal does
		run.expectLine("int")
		w.must(run.Process.Signal(syscall.SIGTERM))
		run.expectLine("term") // and no second interrupt
		run.finish(5)
		w.expectUnmounted()
	}, "off")
}

func TestRunProtectsBackgroundProcesses(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		before := w.snapshot()
		run := w.startRun(kind, `exec 3<&0; cd /; setsid bash -c 'read <&3; read <&3; rm -r ~/kenku/data' &>/dev/null &`)
		w.says(run.finish(0), "left processes running")
		_, err := io.ReadAll(run.stdout) // no helper holds it open
		w.must(err)
		run.pressEnter()
		w.await("the unmount", func() bool { return !w.mounted() })
		if w.exists("data") {
			w.Fatal("the background process did not outlive the run")
		}
		w.keepfs("undo", "--run")
		w.is(before)
	}, "off")
}

func TestKilledRunLeavesTheCommandProtected(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		before := w.snapshot()
		run := w.startRun(kind, `trap 'echo hangup; rm -r ~/kenku/data; exit' HUP; cd /; echo ready; while :; do sleep 0.05; done`)
		run.expectLine("ready")
		w.killProcess(run.Process.Pid)
		run.expectLine("hangup")
		run.finish(-1)
		w.await("the unmount", func() bool { return !w.mounted() })
		w.keepfs("undo", "--run")
		w.is(before)
	}, "off")
}

func TestKilledSupervisorEndsTheCommand(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		run := w.startRun(kind, `cd /; setsid sleep 300 & echo ready; sleep 300`)
		run.expectLine("ready")
		w.killProcess(run.supervisor())
		_, err := io.ReadAll(run.stdout) // ends once every process that holds it has
		w.must(err)
		w.says(run.finish(137), "supervisor was killed")
		w.await("the unmount", func() bool { return !w.mounted() })
	}, "off")
}
