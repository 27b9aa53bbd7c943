//go:build linux

package main

import (
	"fmt"
	"os"
	"testing"
)

func confines(w *world, kind string) {
	w.write("../thesis/draft", "years")
	before, outside := w.snapshot(), w.in("../thesis").snapshot()
	w.expect(0, confined(kind, `echo oops > ~/thesis/draft; touch ~/thesis/new ~/new; rm -rf ~; rm "$(mktemp)"`)...)
	w.in("../thesis").is(outside)
	if w.exists("../new") || w.exists("src") {
		w.Error("the home folder was writable, or the project was not")
	}
	w.keepfs("undo", "--run")
	w.is(before)
}

func keepsItsNet(w *world, kind string) {
	before := w.snapshot()
	beneath := w.command("sleep", "300")
	w.must(beneath.Start())
	defer func() { _, _ = beneath.Process.Kill(), beneath.Wait() }()
	w.mount()
	w.expect(0, confined(kind, fmt.Sprintf(`
		rm -r data
		keepfs prune --older-than 0s && exit 10
		keepfs lost --dismiss && exit 16
		env -u KEEPFS_SANDBOX keepfs lost --dismiss && exit 17
		cd /
		keepfs unmount ~/kenku && exit 11
		fusermount3 -uz ~/kenku && exit 12
		umount -l ~/kenku && exit 13
		kill -0 %d && exit 14
		ls /proc/%d/cwd/_archive && exit 15
		rm -rf ~/kenku/_archive ~/kenku/src
		keepfs -C ~/kenku log && keepfs -C ~/kenku undelete`, w.rows("status")[0].PID, beneath.Process.Pid))...)
	w.unmount()
	w.keepfs("undelete", "data")
	w.is(before)
}

func nestsBubblewrap(w *world) {
	w.expect(0, confined("bwrap", "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid --bind $PWD $PWD --chdir $PWD rm notes.txt")...)
	w.keepfs("undelete", "notes.txt")
}

func TestRunConfines(t *testing.T)        { inEachSandbox(t, confines) }
func TestRunKeepsItsNet(t *testing.T)     { inEachSandbox(t, keepsItsNet) }
func TestRunNestsBubblewrap(t *testing.T) { nestsBubblewrap(newWorld(t).furnish()) }

func TestRootRun(t *testing.T) {
	needRoot(t)
	inEachSandbox(t, confines)
	inEachSandbox(t, keepsItsNet)
	nestsBubblewrap(newWorld(t).furnish())
}

func TestRunLetsToolsKeepState(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		w.expect(0, confined(kind, `set -e; cd
			for dir in .claude .codex .config/opencode .cache/go-build .local/state/keepfs/guard; do mkdir -p $dir; echo saved > $dir/x; done
			echo '{"theme":1}' > .claude.json
			echo > /dev/null; script -qec true /dev/null`)...)
		w.says(w.read("../.codex/x")+w.read("../.claude.json"), "saved", "theme")
		if w.exists("../.gemini") {
			w.Error("an unused placeholder was left behind")
		}
	})
}

func TestRunAlsoAndAllow(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		for _, dir := range []string{"also", "flag", "setting"} {
			w.write("../"+dir+"/file", dir)
		}
		w.write("../.config/keepfs/config.toml", "[sandbox]\nallow = ['~/setting', '/not/on/this/machine']\n")
		w.expect(0, confined(kind, "rm ~/{also,flag,setting}/file", "--also", "../also", "--allow", "../flag")...)
		w.keepfs("undo", "--run")
		if !w.exists("../also/file") || w.exists("../flag/file") {
			w.Error("--also must keep files, and --allow must not")
		}
		w.expect(0, confined(kind, "touch ~/flag/new && ! echo > ~/.config/keepfs/config.toml", "--allow", w.home)...)
		w.says(w.expect(1, confined(kind, "true", "--allow", "../.config/keepfs")...).stderr, "cannot allow")
	})
}

// withBrokenBubblewrap returns argv with a bwrap on PATH that fails as on Ubuntu 24.04.
func (w *world) withBrokenBubblewrap(argv ...string) []string {
	w.write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	w.must(os.Chmod(w.path("../bin/bwrap"), 0o755))
	return append([]string{"sh", "-c", `PATH=$HOME/bin:$PATH exec "$@"`, "sh"}, argv...)
}

func TestRunFallsBackToLandlockButNeverToNothing(t *testing.T) {
	w := newWorld(t)
	if r := w.expect(0, w.withBrokenBubblewrap(confined("auto", "echo once; ! touch ~/new")...)...); r.stdout != "once\n" {
		t.Errorf("the command printed %q", r.stdout)
	}
	w.says(w.expect(1, w.withBrokenBubblewrap(confined("bwrap", "touch ran")...)...).stderr, "uid map", "--sandbox off")
	if w.exists("ran") {
		t.Error("the command ran without a sandbox")
	}
	w.expectUnmounted()
}
