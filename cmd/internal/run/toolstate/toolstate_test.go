//go:build unix

package toolstate

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

func newHome(t *testing.T) string {
	home := proc.Physical(t.TempDir())
	t.Setenv("HOME", home)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "PNPM_HOME", "pnpm_config_store_dir", "npm_config_store_dir"} {
		t.Setenv(variable, "")
	}
	return home
}

func TestOnlyAToolsOwnScratchIsRoutine(t *testing.T) {
	for file, routine := range map[string]bool{
		"todos/1.json": true, "sessions/4711.json": true, "state.sqlite-wal": true, "S.gpg-agent": true,
		"sessions/2026/05/20/rollout.jsonl": false, "projects/app/memory/todos": false, "CLAUDE.md": false, "state.sqlite": false,
	} {
		if Routine(file) != routine {
			t.Errorf("%s: routine is not %v", file, routine)
		}
	}
}

func TestAToolsFolderIsKnownThroughALink(t *testing.T) {
	home := newHome(t)
	dotfiles := filepath.Join(home, "dotfiles")
	if os.Mkdir(dotfiles, 0o700) != nil || os.Symlink(dotfiles, filepath.Join(home, ".claude")) != nil {
		t.Fatal("cannot make the link")
	}
	if !Kept(dotfiles) || NotWorthKeeping(home+"/app") != nil {
		t.Error("a tool's folder and a project are confused")
	}
	place := Placer()
	for file, want := range map[string]string{dotfiles + "/agents/a.md": "agents/a.md", home + "/.claude.json": ".claude.json", dotfiles + "-old/a": ""} {
		if got, found := place(file); got != want || found != (want != "") {
			t.Errorf("%s is placed at %q, %v", file, got, found)
		}
	}
}

func TestPnpmsStoreIsReadFromEachOfItsFormats(t *testing.T) {
	home := newHome(t)
	for content, want := range map[string]string{
		"store-dir=~/store\r\n": home + "/store", "storeDir: '/a b'\n": "/a b", "{\n  \"storeDir\": \"/json\",\n}": "/json",
		"store-dir=relative\n": home + "/.local/share/pnpm/store", "# store-dir=/old\n": home + "/.local/share/pnpm/store",
	} {
		if err := os.WriteFile(home+"/.npmrc", []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := PnpmStore(); got != want {
			t.Errorf("%q names %q", content, got)
		}
	}
}
