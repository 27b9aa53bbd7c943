//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// inEachSandbox runs test in a furnished project, for each kind that --sandbox names.
func inEachSandbox(t *testing.T, test func(w *world, kind string), more ...string) {
	for _, kind := range append([]string{"bwrap", "landlock"}, more...) {
		t.Run(kind, func(t *testing.T) { test(newWorld(t).furnish(), kind) })
	}
}

// confined returns the command line that runs script under keepfs run.
func confined(kind, script string, flags ...string) []string {
	return append(append([]string{"keepfs", "run", "--sandbox", kind}, flags...), "--", "bash", "-c", script)
}

// await waits until holds does.
func (w *world) await(what string, holds func() bool) {
	w.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (w *world) expectUnmounted() {
	w.Helper()
	if w.mounted() {
		w.Error("the project is still mounted")
	}
}

func TestRunReportsAndUndoes(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		before := w.snapshot()
		r := w.in("src").expect(7, confined(kind, "rm -r ../data; echo oops > main.js; exit 7")...)
		w.says(r.stderr, "data/", "undo --run")
		w.expectUnmounted()
		w.keepfs("undo", "--run")
		w.is(before)
	}, "off")
}

func TestRunLeavesFilesAndArgumentsToTheCommand(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		r := w.sh(`echo typed | keepfs run --sandbox ` + kind + ` bash -c 'cat - /dev/fd/3; echo "$0" > /dev/stdout' $'\xff -x' 3< <(echo third)`)
		if r.stdout != "typed\nthird\n\xff -x\n" || strings.Count(r.stderr, "\n") != 1 {
			w.Errorf("got %q, and on stderr %q", r.stdout, r.stderr)
		}
	}, "off")
}

func TestRunExitsAsAShellWould(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		for command, status := range map[string]int{"no-such-command": 127, "./missing": 127, "./notes.txt": 126, "./src": 126} {
			w.says(w.expect(status, "keepfs", "run", "--sandbox", kind, command).stderr, command)
			w.expectUnmounted()
		}
		w.write("build.sh", "exit 9") // no #! line
		w.expect(9, "keepfs", "run", "--sandbox", kind, "./build.sh")
		w.expect(143, confined(kind, "kill $$")...)
	})
}

func TestRunRefusesBadUsageBeforeMounting(t *testing.T) {
	w := newWorld(t)
	w.expect(2, "keepfs", "run")
	w.expect(2, "keepfs", "run", "--sandbox", "jail", "true")
	w.expect(2, "keepfs", "run", "--allow", "", "true")
	w.says(w.expect(1, "keepfs", "run", "--also", "missing", "true").stderr, "missing")
	w.says(w.expect(1, "keepfs", "run", "--allow", "missing", "true").stderr, "missing")
	w.write("../.config/keepfs/config.toml", "[sandbox]\nallow = ['relative']\n")
	w.says(w.expect(1, "keepfs", "run", "true").stderr, "sandbox.allow")
	w.expectUnmounted()
}

func TestRunTakesAllowOtherFromFlagOrSetting(t *testing.T) {
	w := newWorld(t)
	w.mount()
	w.says(w.keepfs("run", "--allow-other", "true").stderr, "without --allow-other")
	w.write("../.config/keepfs/config.toml", "[sandbox]\nallow_other = true\n")
	w.says(w.keepfs("run", "true").stderr, "without --allow-other")
}

func TestRootRunLetsOtherUsersIn(t *testing.T) {
	needRoot(t)
	w := newWorld(t).furnish()
	w.must(os.Chmod(w.home, 0o755))
	w.expect(0, confined("off", "setpriv --reuid 65534 cat notes.txt", "--allow-other")...)
	w.expect(1, confined("off", "setpriv --reuid 65534 cat notes.txt")...)
}

func TestRunDryRun(t *testing.T) {
	w := newWorld(t).furnish()
	before := w.snapshot()
	w.says(w.keepfs("run", "--dry-run", "rm", "notes.txt").stdout, "protected  "+w.project, "writable   /tmp")
	w.expectUnmounted()
	w.is(before)
}

func TestRunLeavesAStandingMount(t *testing.T) {
	w := newWorld(t)
	w.mount()
	w.keepfs("run", "true")
	if !w.mounted() {
		t.Error("the run ended a mount that it had not made")
	}
}

func TestRunNamesWhoKeepsTheMountBusy(t *testing.T) {
	w := newWorld(t)
	run := w.startRun("auto", "read")
	editor := w.command("sleep", "300")
	w.must(editor.Start())
	w.says(run.finish(0), fmt.Sprint(editor.Process.Pid), "once idle")
	w.must(editor.Process.Kill())
	_ = editor.Wait()
	w.await("the unmount", func() bool { return !w.mounted() })
}

func TestRunsShareAMount(t *testing.T) {
	w := newWorld(t).furnish()
	first, second := w.startRun("auto", "read"), w.startRun("auto", "read; rm notes.txt")
	first.finish(0)
	w.says(second.finish(0), "notes.txt")
	w.expectUnmounted()
	w.keepfs("undelete", "notes.txt")
}

func TestRunAddsTheGuardToClaude(t *testing.T) {
	w := newWorld(t)
	w.must(os.WriteFile(w.path("../claude"), []byte("#!/bin/sh\necho \"$@\""), 0o755))
	w.says(w.keepfs("run", "../claude", "-p", "hello").stdout, "--settings {", "PreToolUse", "} -p hello")
}

func BenchmarkRunTrue(b *testing.B) {
	for _, folders := range []int{0, 100} {
		w := newWorld(b).furnish()
		w.sh(fmt.Sprintf("for i in $(seq %d); do mkdir $i && (cd $i && seq 1000 | xargs touch); done", folders))
		for _, kind := range []string{"bwrap", "landlock"} {
			b.Run(fmt.Sprintf("files=%d/sandbox=%s", folders*1000, kind), func(b *testing.B) {
				for w := (&world{b, w.home, w.project}); b.Loop(); {
					w.keepfs("run", "--sandbox", kind, "--", "true")
				}
			})
		}
	}
	used := newWorld(b).furnish()
	used.sh("mkdir -p ~/.{claude,codex}/projects && for dir in ~/.{claude,codex}/projects; do (cd $dir && seq 1000 | xargs touch); done")
	used.keepfs("run", "true") // only the first run copies them
	b.Run("agents=2/sandbox=bwrap", func(b *testing.B) {
		for w := (&world{b, used.home, used.project}); b.Loop(); {
			w.keepfs("run", "--sandbox", "bwrap", "--", "true")
		}
	})
	w := newWorld(b).furnish()
	w.sh("for name in one two three; do git worktree add -q ../$name; done")
	b.Run("worktrees=4/sandbox=bwrap", func(b *testing.B) {
		for w := (&world{b, w.home, w.project}); b.Loop(); {
			w.keepfs("run", "--sandbox", "bwrap", "--", "true")
		}
	})
}
