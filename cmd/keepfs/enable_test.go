//go:build linux

package main

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestEnabledSessionGivesOneNoticeOfALoss(t *testing.T) {
	for _, way := range []string{"checkpoints", "mount"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).furnish()
			w.write("reset.sh", "rm -rf data .env")
			s := w.enabled()
			s.arrivals = 2
			if way == "mount" {
				w.mount()
			}
			s.silent(s.start())
			s.silent(s.prompt("Reset the database"))
			s.silent(s.bash("echo more >> src/main.js; rm -rf node_modules"))
			w.sh("rm notes.txt") // the user's own doing is no news
			before := w.snapshot()
			s.followNotice(s.bash("sh reset.sh"), "data", ".env")
			w.is(before)
			s.silent(s.bash("ls"))
			if prompts := w.rows("log", "--prompts"); len(prompts) != 1 {
				t.Errorf("got %d prompts", len(prompts))
			}
			w.says(w.keepfs("status").stdout, "Claude Code", "last called here")
		})
	}
}

func TestEnabledGuardPassesOnlyWhatComesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	w.write("../thesis/draft.tex", "years")
	s := w.enabled()
	s.start()
	before := w.snapshot()
	s.followNotice(s.bash("rm -rf data"), "data")
	w.is(before)
	for _, command := range []string{"rm -rf ~/thesis", "keepfs disable"} {
		if !blocked(s.bash(command)) {
			t.Errorf("%s passed", command)
		}
	}
}

func TestEnabledSessionCoversItsWorktrees(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	w.write("../tidy.sh", "rm -rf ~/elsewhere/tray/data")
	s := w.enabled()
	s.start()
	s.silent(s.bash("git worktree add -q ~/elsewhere/tray && cp -a data ~/elsewhere/tray/ && echo only here > ~/elsewhere/tray/data/new"))
	s.followNotice(s.bash("sh ~/tidy.sh"), "data")
	w.says(w.read("../elsewhere/tray/data/new"), "only here")
}

func TestEnabledSessionInAWorktreeCoversItsCommits(t *testing.T) {
	for _, worktree := range []string{"../tray", ".claude/worktrees/tray"} {
		t.Run(worktree, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).furnish()
			w.sh("git worktree add -q " + worktree)
			w.write("../tidy.sh", "rm -rf ~/kenku/.git")
			s := w.in(worktree).enabled()
			s.silent(s.start())
			s.silent(s.prompt("Commit"))
			s.silent(s.bash("cd " + s.project + " && echo work > new && git add new && git commit -qm work && git gc -q"))
			s.silent(s.bash("ls ~/kenku"))
			s.silent(s.prompt("Tidy up"))
			s.followNotice(s.bash("sh ~/tidy.sh"))
			s.says(s.sh("git fsck && git log").stdout, "work")
			s.says(s.keepfs("log", "--prompts").stdout, "Commit", "Tidy up")
		})
	}
}

func TestEnabledSessionCoversTheRepositoryThatACommandEnters(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	w.sh("cd; git init -q 'the api'; echo rows > 'the api/data.db'; echo 'rm data.db' > reset.sh")
	s := w.enabled()
	s.start()
	answers := s.bash(`(cd src && ls); cd "../the api" && sh ~/reset.sh`)
	if len(answers) != 1 {
		t.Fatalf("want one notice: %+v", answers)
	}
	w.in("../the api").keepfs("undelete")
	w.says(w.read("../the api/data.db"), "rows")
}

func TestEnabledSessionOutlivesItsProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	w.write("../tidy.py", "import os, shutil; shutil.rmtree(os.getcwd())") // which the guard cannot foresee
	s := w.enabled()
	s.start()
	s.followNotice(s.bash("python3 ~/tidy.py"))
	w.says(w.read(".env"), "TOKEN")
}

func TestEnabledSessionSaysOnceWhereItCannotProtect(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	s := w.in(w.home).enabled()
	if answers := s.start(); len(answers) != 1 || !strings.Contains(answers[0].ToUser, "NOT protected") {
		t.Errorf("got %+v", answers)
	}
	s.silent(s.prompt("Look around"))
	s.silent(s.bash("ls"))
	s.write("papers/thesis.tex", "years")
	if !blocked(s.bash("rm -rf papers")) {
		t.Error("a loss that nothing keeps passed")
	}
}

func TestEnabledSessionWithABrokenStoreGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	s := w.enabled()
	w.write("../.local/share/keepfs", "not a folder")
	if answers := s.start(); len(answers) != 1 || !strings.Contains(answers[0].ToUser, "NOT protected") {
		t.Errorf("got %+v", answers)
	}
	s.silent(s.bash("ls"))
	if !blocked(s.bash("rm -rf data")) {
		t.Error("a loss that nothing keeps passed")
	}
}

func TestEnabledMountComesBackUntilUnmounted(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	s := w.enabled()
	w.mount()
	w.says(w.read("../.config/systemd/user/default.target.wants/keepfs-mount.service"), `keepfs" remount`)
	for when, revive := range map[string]func(){"login": func() { w.in("/").keepfs("remount") }, "a session's start": func() { s.start() }} {
		w.killProcess(w.rows("status")[0].PID)
		w.in("/").expect(0, "fusermount3", "-uz", w.project)
		revive()
		if !w.mounted() {
			t.Fatalf("it was not mounted again at %s", when)
		}
	}
	w.says(w.in("/").keepfs("status", "--all").stdout, "kenku", "mounted")
	w.unmount()
	s.start()
	if w.mounted() {
		t.Error("it was mounted again after unmount")
	}
}

func TestEnabledHooksPruneDailyWithoutSystemd(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	s := w.enabled()
	s.start()
	s.bash("sed -i s/main/start/ src/main.js")
	w.write("../.config/keepfs/config.toml", "[retention]\nmax_age = '1s'")
	time.Sleep(1100 * time.Millisecond)
	w.sh("touch -c -d '2 days ago' ~/.local/state/keepfs/daily-prune")
	s.send(hookInput{Event: "Stop"})
	w.await("the prune", func() bool { return w.rows("status")[0].Bytes == 0 })
}

func TestDisableTakesItAllOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.sh(`cd; mkdir -p .claude .codex .cursor .copilot .config/opencode gemini/.gemini; echo '{"model": "x"}' > .claude/settings.json`)
	const files = "cd; find . -type f -o -type l | sort | grep -v '^./.local/state/keepfs/guard' | xargs cksum"
	before := w.sh(files).stdout
	w.says(w.sh("GEMINI_CLI_HOME=~/gemini keepfs enable").stdout, "Claude Code", "/hooks", "gemini/.gemini/settings.json", "Cursor", "Copilot", "OpenCode")
	w.says(w.keepfs("status").stdout, "never called")
	w.keepfs("disable", "--agent", "Claude Code")
	if !w.exists("../.config/systemd/user/keepfs-prune.timer") {
		t.Error("the timer went while other agents were enabled")
	}
	w.sh("GEMINI_CLI_HOME=~/gemini keepfs disable")
	if after := w.sh(files).stdout; after != before {
		t.Errorf("got\n%swant\n%s", after, before)
	}
}

func TestEnableGoesOnPastABrokenFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("../.codex/hooks.json", "{\n,}")
	result := w.expect(3, "keepfs", "enable", "--agent", "codex,claude")
	w.says(result.stderr, "Codex is NOT protected", "line 2")
	w.says(w.read("../.claude/settings.json"), "hook --agent claude")
}

func TestRemovedBinaryBlocksNoAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	w.sh(`cp "$(command -v keepfs)" ~/keepfs && ~/keepfs enable --agent claude`)
	w.must(os.Remove(w.home + "/keepfs"))
	s := &claudeSession{world: w, arrivals: 1}
	s.silent(s.bash("ls"))
	w.says(w.keepfs("status").stdout, "which is gone")
}

func TestGuardInstallTakesTheRepositoryInALargerMount(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.sh("git init -q app; mkdir app/src")
	w.mount()
	w.in("app/src").keepfs("guard", "install")
	if !w.exists("app/.claude/settings.json") || !w.exists("app/.claude/settings.local.json") || w.exists(".claude") {
		t.Error(w.sh("find . -name 'settings*'").stdout)
	}
}
