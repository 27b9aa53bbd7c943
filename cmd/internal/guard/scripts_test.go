package guard

import (
	"slices"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
)

// expectLost checks commands in dir. Each is blocked with a reason that has its text, or passes if that is "".
func expectLost(t *testing.T, dir string, commands map[string]string) {
	t.Helper()
	for command, lost := range commands {
		got := Check(t.Context(), effect.Bash, command, dir)
		if (got.Decision == Block) != (lost != "") || !strings.Contains(got.Reason, lost) {
			t.Errorf("%s: got %v, %q; want %q", command, got.Decision, got.Reason, lost)
		}
	}
}

func TestScripts(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `
		mkdir bin lib; echo lib/ >> .gitignore; echo built > lib/index.js
		cat > bin/build <<-'E'
			#!/usr/bin/env bash
			set -eu; cd "$(dirname "${BASH_SOURCE[0]}")/.."; . bin/names.sh; all=0
			while [ $# -gt 0 ]; do case $1 in --all) all=1;; esac; shift; done
			rm -rf "$OUT"; if [ $all -eq 1 ]; then rm -rf "$STATE"; fi
		E
		echo 'OUT=lib STATE=data' > bin/names.sh; git add bin; echo 'rm -rf lib' > mine.sh; echo 'sh again.sh; sh again.sh' > again.sh
		printf '#!/bin/sh -e\ncd typo\nrm -rf data\n' > careful; printf '#!/usr/bin/python3\nrm -rf data\n' > other
		echo 'sshfs robot: mnt; fusermount -u mnt' > remote.sh; echo 'fusermount -u .' > off.sh
		echo 'x="eval \$x"; eval $x' > endless.sh
		echo '{"scripts": {"clean": "rimraf lib", "db:reset": "rm -rf data", "pretest": "npm run db:reset", "test": "jest",
			"drop": "rm -r", "fresh": "run-s clean db:*", "sweep": "git clean -fdX lib"}}' > package.json`)
	expectLost(t, dir, map[string]string{
		"bin/build": "", "cd src && ../bin/build -v --all": "`rm -rf data` in build", "sh mine.sh": "lib/index.js", ". ./mine.sh": "lib/index.js",
		"./careful": "", "sh careful": "data/", "./other": "", "bash -n mine.sh": "", "sh again.sh": "", "sh endless.sh": "",
		"sh endless.sh; rm .env": ".env", ". bin/names.sh; rm -r $STATE": "data/", "KEEPFS_GUARD_BYPASS=1 npm run db:reset": "",
		"sh remote.sh": "", "sh off.sh": "switch keepfs off",
		"npm run clean": "", "npm run db:reset": "in package.json", "cd src; yarn db:reset": "data/", "npm test": "data/", "npm db:reset": "",
		"cd /; pnpm -C ~/project run fresh": "data/", "npm run drop -- data": "data/", "npm run sweep": "lib/", "npm -w other test": "",
		"cat > new.sh <<E\nrm .env\nE\necho ls >> new.sh; sh new.sh": ".env", "echo ls > mine.sh; sh mine.sh": "", "cat new > new; sh new": "",
	})
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `
		printf '#%070000d\n' 0 > long; echo 'rm -r data' | tee wipe >> long; mkfifo pipe
		printf 'rm -r data\nexit\n\0\377(' > payload; printf '# Jos\351\nrm -r data\n' > latin; printf '\357\273\277rm -r data\n' > marked
		printf 'rm -r data\r\n' > crlf; printf 'set -e\r\ncd empty\r\nrm -rf * .cache\r\n' > astray; printf 'cd empty\r\nrm -rf *\r\n' > tidy
		printf '\0\nrm -r data\n' | cat - long | head -c 60000 > binary
		echo 'case $1 in all) "$0" clean;; clean) rm -r data;; esac' > self; echo 'sh fork a$1; sh fork b$1' > fork
		printf 'rem exit\r\necho 5" disk > size\r\nmake || exit /b\r\nif errorlevel 1 (\r\nexit /b 1\r\n)\r\nrd /s /q data\r\n' > wipe.bat
		printf 'cd typo\r\nif errorlevel 1 exit /b\r\nrd /s /q data\r\n' > careful.bat
		echo 'if (Test-Path data) { ri -r data } else { ri .env }' > wipe.ps1; echo '{"scripts": {"test": "./wipe"}}' > package.json`)
	expectLost(t, dir, map[string]string{
		"./long": "data/", "./payload": "data/", "./latin": "data/", "cat latin | sh": "data/", "./marked": "data/",
		"sh crlf": "data/", "sh astray": "data/", "sh tidy": "", "./self all": "data/", "sh fork; ./wipe": "data/",
		"for i in {1..1200}; do ./binary; done": "", "./pipe; sh pipe; . pipe; sh < pipe; sh src": "",
		"cp wipe copy; sh copy": "data/", "find . -name wipe -exec sh {} +": "data/", "echo data | xargs sh -c 'rm -r $0'": "data/",
		"cmd /c wipe.bat": "data/", "cmd /c careful.bat": "", "pwsh wipe.ps1": "data/",
		"npm t": "data/", "node --run test": "data/", "corepack pnpm test": "data/",
	})
}

func TestGivingUpAMerge(t *testing.T) {
	for _, operation := range []string{"merge", "rebase", "cherry-pick"} {
		dir := gittest.Project(t)
		gittest.Shell(t, dir, `git commit -qam ours; git checkout -qb theirs HEAD~1; echo theirs | tee -a src/main.js >> docs/guide.md
			git commit -qam theirs; git checkout -q main; git `+operation+` theirs >/dev/null 2>&1 || true`)
		for _, step := range []struct{ change, lost string }{
			{"", ""}, {"git checkout -q --theirs src/main.js", ""}, {"echo an hour > src/main.js", "src/main.js"}, {"git add src", "src/main.js"},
			{"git checkout -q HEAD src; echo x >> src/sheet.js", map[string]string{"rebase": "src/sheet.js"}[operation]},
		} {
			gittest.Shell(t, dir, step.change)
			expectLost(t, dir, map[string]string{"git " + operation + " --abort": step.lost})
		}
	}
}

func TestLastNameOfACommit(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `orphan() { git commit-tree -m $1 HEAD^{tree}; }
		git tag shared; git tag -am x alone $(orphan a); git branch twin $(orphan b); git tag same twin; git branch only $(orphan c)`)
	expectLost(t, dir, map[string]string{
		"git tag -d shared": "", "git tag -d alone": "commits", "git tag -d same": "", "git tag -d same; git branch -D twin": "commits",
		"git tag new alone && git tag -d alone": "", "git update-ref -d refs/heads/only": "commits", "git branch -M only": "commits",
		"git branch -M only other": "", "git branch -M main": "", "git tag -f alone": "commits", "git tag -f shared": "",
		"git update-ref -d refs/tags/alone": "commits", "git tag -l | xargs git tag -d": "commits", "git tag -d $(git tag -l 's*')": "",
		"git branch | grep -v main | xargs git branch -D": "commits",
	})
}

func TestAWorktreeInATempFolderIsWork(t *testing.T) {
	dir, temp := gittest.Project(t), t.TempDir()
	t.Setenv("TMPDIR", temp)
	gittest.Shell(t, dir, `for name in tray clean; do git worktree add -q "$TMPDIR/$name"; done; git clone -q . "$TMPDIR/clone"
		echo x | tee "$TMPDIR/tray/new" > "$TMPDIR/clone/new"`)
	expectLost(t, dir, map[string]string{
		"git worktree remove --force $TMPDIR/tray": "tray/new", "rm -rf $TMPDIR": "tray/new",
		"git worktree remove --force $TMPDIR/clean": "", "rm -rf $TMPDIR/clone": "",
	})
	expectLost(t, temp, map[string]string{"rm -rf tray": "tray/new"})
}

func TestDialectsOnWindows(t *testing.T) {
	for name, isBash := range map[agent.Name]bool{agent.Claude: true, agent.OpenCode: true, agent.Codex: false} {
		if got := dialectsOf(agent.Call{Agent: name, Action: agent.Shell}, "windows"); slices.Contains(got, effect.Bash) != isBash {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
