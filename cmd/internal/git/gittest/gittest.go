// Package gittest makes scratch repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Project makes a scratch home folder, points the environment at it, and returns the repository
// "project" in it. That has one pushed commit, an edited src/main.js, an untracked notes.txt, and
// ignored .env, data/ and node_modules/.
func Project(t testing.TB) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, name := range []string{
		"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME",
	} {
		t.Setenv(name, "")
	}
	Shell(t, home, `
		printf '[user]\nname = Dev\nemail = dev@example.com\n' > .gitconfig
		git init -q --bare -b main remote.git
		git init -q -b main project && cd project
		mkdir -p src docs data/snapshots node_modules/pad empty
		printf '%s\n' data/ .env node_modules/ dist/ .claude/worktrees/ > .gitignore
		echo main > src/main.js; echo sheet > src/sheet.js; echo guide > docs/guide.md
		git add -A; git commit -qm first; git remote add origin ../remote.git; git push -qu origin main
		echo more >> src/main.js; echo idea > notes.txt; echo TOKEN=1 > .env
		echo hero > data/hero.json; echo lore > 'data/snapshots/day 1.txt'; echo pad > node_modules/pad/index.js`)
	return filepath.Join(home, "project")
}

// Shell runs a set-up script in dir and returns its output.
func Shell(t testing.TB, dir, script string) string {
	t.Helper()
	shell := exec.Command("sh", "-ec", script)
	shell.Dir, shell.Stderr = dir, os.Stderr
	out, err := shell.Output()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return string(out)
}
