//go:build linux

package main

import (
	"strings"
	"testing"
	"time"
)

// tmuxShell is an interactive shell in the project.
type tmuxShell struct{ *world }

func (w *world) openShell() tmuxShell {
	s := tmuxShell{w}
	s.tmux("new-session", "-d", "-x", "150", "-y", "100", "-c", w.project, "env", "PS1=prompt> ", "bash", "--norc")
	w.Cleanup(func() { s.tmux("kill-server") })
	s.shows("prompt>")
	return s
}

func (s tmuxShell) tmux(args ...string) string {
	s.Helper()
	return s.in("/").expect(0, append([]string{"tmux", "-f", "/dev/null", "-S", s.home + "/tmux"}, args...)...).stdout
}

func (s tmuxShell) enter(line string) { s.tmux("send-keys", line, "Enter") }

// shows waits for words to be the last on the screen.
func (s tmuxShell) shows(words string) {
	s.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		screen := strings.TrimSpace(s.tmux("capture-pane", "-p"))
		if strings.HasSuffix(screen, words) {
			return
		}
		if time.Since(start) > 30*time.Second {
			s.Fatalf("the screen does not end in %q:\n%s", words, screen)
		}
	}
}

func (s tmuxShell) exitedWith(status string) {
	s.Helper()
	s.shows("prompt>")
	s.enter("echo status $?")
	s.shows("status " + status + "\nprompt>")
}

func TestRunKeepsTheTerminal(t *testing.T) {
	// Signals are awaited outside read, where bash sometimes holds back a trap.
	const program = `trap 'echo interrupted' INT; trap 'echo size $(stty size)' WINCH; trap 'resumed=yes' CONT
		echo ready; until [ "$resumed" ]; do sleep 0.05; done
		echo resumed; while [ "$line" != quit ]; do read line && echo "got $line"; done; exit 4`
	inEachSandbox(t, func(w *world, kind string) {
		w.write("program", program)
		s := w.openShell()
		// Alone, the command is a job of its own. In a script, it shares the script's.
		run := "keepfs run --sandbox " + kind + " bash program"
		for i, line := range []string{run, "bash -c '" + run + "; exit $?'"} {
			s.enter(line)
			s.shows("ready")
			s.tmux("send-keys", "C-c")
			s.shows("ready\n^Cinterrupted")
			width := []string{"140", "130"}[i]
			s.tmux("resize-window", "-x", width)
			s.shows("size 100 " + width)
			s.tmux("send-keys", "C-z")
			s.shows("prompt>")
			s.enter("fg")
			s.shows("resumed")
			s.enter("hello")
			s.shows("got hello")
			s.enter("quit")
			s.exitedWith("4")
			w.expectUnmounted()
		}
	})
}

func TestRunHostsAnInteractiveShell(t *testing.T) {
	s := newWorld(t).openShell()
	s.enter("PS1='inner> ' keepfs run --sandbox bwrap sh")
	s.shows("inner>")
	s.enter("exit 5")
	s.exitedWith("5")
}

func TestCtrlCBreaksALoopOfRuns(t *testing.T) {
	s := newWorld(t).openShell()
	s.enter("while :; do keepfs run sh -c 'echo ready; exec sleep 300'; done")
	s.shows("ready")
	s.tmux("send-keys", "C-c")
	s.exitedWith("130")
	s.expectUnmounted()
}
