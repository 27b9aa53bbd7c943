package run

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const ownClaudeSettings = `{"env":{"KEY":"secret"},"hooks":{"PreToolUse":[{"matcher":"Mine"}]}}`

func expectMergedSettings(t *testing.T, merged string) {
	t.Helper()
	for _, want := range []string{`"KEY":"secret"`, `"PreToolUse":[{"matcher":"Mine"},{`, " guard", `"deny"`} {
		if !strings.Contains(merged, want) {
			t.Errorf("no %s in %s", want, merged)
		}
	}
}

func TestGuardClaudeKeepsInlineSettings(t *testing.T) {
	argv, _, err := guardClaude([]string{"claude", "-p", "--settings=" + ownClaudeSettings, "--", "--settings", "x"}, "/")
	if err != nil {
		t.Fatal(err)
	}
	expectMergedSettings(t, argv[2])
	if want := []string{"claude", "--settings", argv[2], "-p", "--", "--settings", "x"}; !slices.Equal(argv, want) {
		t.Errorf("got %q, want %q", argv, want)
	}
}

func TestGuardClaudeKeepsASettingsFileOffTheCommandLine(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", dir)
	t.Setenv("HOME", dir) // whose note may fix the folders
	if err := os.WriteFile(dir+"/own.json", []byte(ownClaudeSettings), 0o600); err != nil {
		t.Fatal(err)
	}
	argv, temporary, err := guardClaude([]string{"claude", "--settings", "own.json"}, dir)
	if err != nil || !slices.Equal(argv, []string{"claude", "--settings", temporary}) {
		t.Fatalf("got %q, %v", argv, err)
	}
	merged, _ := os.ReadFile(temporary)
	expectMergedSettings(t, string(merged))
}

func TestGuardClaudeRefusesBrokenSettings(t *testing.T) {
	for _, own := range []string{"{oops", `{"hooks":[]}`, "missing.json"} {
		if argv, _, err := guardClaude([]string{"claude", "--settings", own}, t.TempDir()); err == nil {
			t.Errorf("%s: got %q, want an error", own, argv)
		}
	}
}
