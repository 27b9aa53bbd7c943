//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// scratchHome returns a home folder under a temp folder, with the given folders and nothing else set.
func scratchHome(t *testing.T, folders ...string) string {
	t.Helper()
	temp := resolve(t.TempDir())[0]
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "PATH" && filepath.IsAbs(value) {
			t.Setenv(name, "")
		}
	}
	home := filepath.Join(temp, "home")
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", temp)
	for _, folder := range append(folders, ".") {
		must(t, os.MkdirAll(filepath.Join(home, folder), 0o755))
	}
	return home
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectWritable(t *testing.T, p policy, home string, want map[string]bool) {
	t.Helper()
	for path, writable := range want {
		if got := p.allows(filepath.Join(home, path)); got != writable {
			t.Errorf("%s: writable is %v, want %v, in %+v", path, got, writable, p)
		}
	}
}

func TestHomeUnderTempIsNotScratchSpace(t *testing.T) {
	home := scratchHome(t, "project", "thesis", ".claude", ".cargo/bin", ".cargo/registry", ".local/state/keepfs/guard")
	expectWritable(t, newPolicy(Spec{Protected: []string{home + "/project"}}), home, map[string]bool{
		"../other": true, "project/a": true, ".claude/a": true, ".cargo/registry/a": true, ".local/state/keepfs/guard/log": true,
		"a": false, "thesis/a": false, "project2/a": false, ".cargo/bin/a": false, ".local/state/keepfs/a": false,
	})
}

func TestAllowingHomeSparesKeepfsSettings(t *testing.T) {
	home := scratchHome(t, ".config/keepfs", ".local/state/keepfs/guard")
	expectWritable(t, newPolicy(Spec{Allowed: []string{home}}), home, map[string]bool{
		"a": true, ".config/a": true, ".local/state/keepfs/guard/log": true,
		".config/keepfs/config.toml": false, ".local/state/keepfs/a": false,
	})
}

func TestVariablesCannotOpenUpHome(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR", "GOCACHE"} {
		t.Run(variable, func(t *testing.T) {
			home := scratchHome(t)
			t.Setenv(variable, home)
			expectWritable(t, newPolicy(Spec{}), home, map[string]bool{"a": false})
		})
	}
}

func TestStateBehindASymlinkIsWritable(t *testing.T) {
	home := scratchHome(t, "dotfiles/claude")
	must(t, os.Symlink("dotfiles/claude", home+"/.claude"))
	expectWritable(t, newPolicy(Spec{}), home, map[string]bool{"dotfiles/claude/a": true, "dotfiles/a": false})
}

func TestLandlockGrantsAroundAnException(t *testing.T) {
	home := scratchHome(t, "code", ".config/git", ".config/keepfs")
	must(t, os.Symlink(".config/keepfs", home+"/link"))
	p := policy{Writable: []string{home}, ReadOnly: []string{home + "/.config/keepfs"}}

	granted, withheld := landlockPaths(p, nil)
	if want := []string{home + "/.config/git", home + "/code"}; !slices.Equal(granted, want) {
		t.Errorf("granted %q, want %q", granted, want)
	}
	if want := []string{home, home + "/.config"}; !slices.Equal(withheld, want) {
		t.Errorf("withheld %q, want %q", withheld, want)
	}
	if granted, _ = landlockPaths(p, []string{home}); !slices.Equal(granted, []string{home}) {
		t.Errorf("granted %q of a protected folder, want all of it", granted)
	}
}

func TestSSHMayWriteOnlyWhatItNeeds(t *testing.T) {
	home := scratchHome(t, ".ssh/sockets", ".ssh/work")
	for _, file := range []string{"known_hosts", "id_ed25519", "work/id_rsa"} {
		must(t, os.WriteFile(home+"/.ssh/"+file, nil, 0o600))
	}
	want := map[string]bool{".ssh/known_hosts": true, ".ssh/sockets/a": true, ".ssh/new": true, ".ssh/id_ed25519": false, ".ssh/work/id_rsa": false}
	expectWritable(t, newPolicy(Spec{}), home, want)

	must(t, os.Symlink("../dotfiles/config", home+"/.ssh/config"))
	want[".ssh/sockets/a"], want[".ssh/new"] = false, false
	expectWritable(t, newPolicy(Spec{}), home, want)
}
