//go:build linux

package main

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// browser is a shell under tmux, at 80 by 24, in which to run keepfs browse.
type browser struct{ *world }

// browse types command into a new terminal.
func (w *world) browse(command string) browser {
	w.Helper()
	b := browser{w.in(w.home)} // a process in the project would keep it mounted
	b.tmux("-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "24", "bash", "--norc")
	w.Cleanup(func() { b.tmux("kill-server") })
	b.press(command, "Enter")
	return b
}

func (b browser) tmux(args ...string) string {
	b.Helper()
	return b.expect(0, append([]string{"tmux", "-u", "-S", filepath.Join(b.home, "tmux")}, args...)...).stdout
}

func (b browser) press(keys ...string) browser {
	b.Helper()
	b.tmux(append([]string{"send-keys"}, keys...)...)
	return b
}

// await waits until the screen shows each of words, but none that begins with "!".
func (b browser) await(words ...string) browser {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		screen := b.tmux("capture-pane", "-p")
		if !slices.ContainsFunc(words, func(word string) bool {
			word, absent := strings.CutPrefix(word, "!")
			return strings.Contains(screen, word) == absent
		}) {
			return b
		}
		if time.Now().After(deadline) {
			b.Fatalf("waited for %q on:\n%s", words, screen)
		}
	}
}
