package settings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withSettings returns a scratch project whose settings hold content, unless that is "".
func withSettings(t *testing.T, agent Agent, content string) (Target, string) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	target := Target{agent, t.TempDir()}
	path := filepath.Join(target.Project, agent.folder(), agent.files()[0])
	if content != "" {
		if err := replaceFile(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return target, path
}

func apply(t *testing.T, plan func() (Change, error)) string {
	t.Helper()
	change, err := plan()
	if err == nil {
		err = change.Apply()
	}
	if err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(change.Path)
	return string(content)
}

func TestUninstallGivesTheFileBack(t *testing.T) {
	for name, test := range map[string]struct {
		agent   Agent
		content string
	}{
		"no file":       {Claude, ""},
		"empty object":  {Codex, "{}\n"},
		"cursor":        {Cursor, ""},
		"cursor's own":  {Cursor, `{"version":1,"hooks":{"beforeShellExecution":[{"command":"lint"}]}}`},
		"one line":      {Claude, `{"z": 12345678901234567890, "a": "<é>", "hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}}`},
		"windows":       {Claude, "\ufeff{\r\n\t\"model\": \"x\"\r\n}\r\n"},
		"empty lists":   {Claude, "{\n  \"hooks\": {},\n  \"permissions\": {\n    \"deny\": []\n  }\n}\n"},
		"same rule":     {Claude, `{"permissions":{"deny":["Bash(keepfs prune *)"]}}`},
		"with comments": {Gemini, "{\n  // mine\n  \"theme\": \"dark\" // too\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			target, _ := withSettings(t, test.agent, test.content)
			once := apply(t, target.Install)
			if _, err := parseDocument([]byte(once), test.agent == Gemini); err != nil || !strings.Contains(once, "guard --agent "+string(test.agent)) {
				t.Fatalf("installed %s: %v", once, err)
			}
			if twice := apply(t, target.Install); twice != once {
				t.Errorf("a second install gave %s", twice)
			}
			if got := apply(t, target.Uninstall); got != test.content {
				t.Errorf("got %q, want %q", got, test.content)
			}
		})
	}
}

func TestInstallReplacesAnOlderHookAndKeepsItsNeighbours(t *testing.T) {
	target, _ := withSettings(t, Codex, `{"hooks":{"PreToolUse":[{"hooks":[{"command":"/old/keepfs guard"},{"command":"keepfs guard && lint"}]}]}}`)
	if got := apply(t, target.Install); strings.Contains(got, "/old/") || !strings.Contains(got, "&& lint") {
		t.Errorf("got %s", got)
	}
}

func TestInstallKeepsALinkAndItsMode(t *testing.T) {
	target, path := withSettings(t, Claude, "{}")
	dotfile := filepath.Join(t.TempDir(), "claude.json")
	for _, err := range []error{os.Rename(path, dotfile), os.Chmod(dotfile, 0o600), os.Symlink(dotfile, path)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	apply(t, target.Install)
	if info, err := os.Stat(dotfile); err != nil || info.Mode() != 0o600 || info.Size() < 100 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestInstallRefusesWhatItCannotRead(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": 1,\n}": "line 3", "// no\n{}": "line 1", "[]": "not a JSON object", `{"hooks":[]}`: `"hooks"`, `{"permissions":{"deny":"x"}}`: `"deny"`,
	} {
		target, _ := withSettings(t, Claude, content)
		if _, err := target.Install(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestRunSettings(t *testing.T) {
	var got struct{ Hooks map[string][]group }
	content, err := RunSettings()
	if err != nil || json.Unmarshal([]byte(content), &got) != nil || len(got.Hooks["PreToolUse"]) != 1 || len(got.Hooks["PostToolUseFailure"]) != 1 {
		t.Errorf("got %s, %v", content, err)
	}
}
