//go:build linux

package sandbox

import (
	"os"
	"slices"
	"testing"
)

func expectEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func TestOnlyUnusedPlaceholdersAreRemoved(t *testing.T) {
	home := scratchHome(t, ".gemini")
	p := makePlaceholders(nil)
	must(t, os.WriteFile(home+"/.codex/config.toml", nil, 0o600))
	must(t, os.WriteFile(home+"/.claude.json", []byte(`{"theme":"dark"}`), 0o600))
	p.removeUnused()
	expectEntries(t, home, ".claude.json", ".codex", ".gemini", ".local")
}

func TestPlaceholdersStayUntilTheLastRunEnds(t *testing.T) {
	home := scratchHome(t)
	first, second := makePlaceholders(nil), makePlaceholders(nil)
	first.removeUnused()
	expectEntries(t, home+"/.codex")
	second.removeUnused()
	expectEntries(t, home, ".local")
}

func TestNoPlaceholdersInAProtectedFolder(t *testing.T) {
	home := scratchHome(t, ".config")
	defer makePlaceholders([]string{home + "/.config"}).removeUnused()
	expectEntries(t, home+"/.config")
}
