package install

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/agent"
)

// withSettings returns a scratch project whose settings hold content, unless that is "".
func withSettings(t *testing.T, name agent.Name, content string) (Target, string) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir()) // whose note may fix the folders
	target := Project(agent.Find(name), t.TempDir())[0]
	path := filepath.Join(target.project, target.name)
	if content != "" {
		if err := replaceFile(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return target, path
}

func installing(target Target, level Level) func() (Change, error) {
	return func() (Change, error) { return target.Install(level) }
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
		agent   agent.Name
		content string
	}{
		"no file":       {agent.Claude, ""},
		"empty object":  {agent.Codex, "{}\n"},
		"cursor":        {agent.Cursor, ""},
		"cursor's own":  {agent.Cursor, `{"version":1,"hooks":{"beforeShellExecution":[{"command":"lint"}]}}`},
		"mixed layout":  {agent.Claude, "{\n  \"permissions\": {\"deny\": [\"Read(.env)\"]}\n}\n"},
		"no version":    {agent.Cursor, `{"mine":true}`},
		"copilot":       {agent.Copilot, ""},
		"opencode":      {agent.OpenCode, ""},
		"one line":      {agent.Claude, `{"z": 12345678901234567890, "a": "<é>", "hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}}`},
		"windows":       {agent.Claude, "\ufeff{\r\n\t\"model\": \"x\"\r\n}\r\n"},
		"empty lists":   {agent.Claude, "{\n  \"hooks\": {},\n  \"permissions\": {\n    \"deny\": []\n  }\n}\n"},
		"same rule":     {agent.Claude, `{"permissions":{"deny":["Bash(keepfs prune *)"]}}`},
		"with comments": {agent.Gemini, "{\n  // mine\n  \"theme\": \"dark\" // too\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			target, _ := withSettings(t, test.agent, test.content)
			for _, level := range []Level{Guard, Full} {
				once := apply(t, installing(target, level))
				if found, err := target.Installed(); err != nil || found.Level != level {
					t.Fatalf("installed %s: %+v, %v", once, found, err)
				}
				if twice := apply(t, installing(target, Guard)); twice != once {
					t.Errorf("a second install gave %s", twice)
				}
			}
			if got := apply(t, target.Uninstall); got != test.content {
				t.Errorf("got %q, want %q", got, test.content)
			}
		})
	}
}

func TestInstallReplacesAnOlderHookAndKeepsItsNeighbours(t *testing.T) {
	target, _ := withSettings(t, agent.Codex, `{"hooks":{"PreToolUse":[{"hooks":[{"command":"/old/keepfs guard"},{"command":"keepfs guard && lint"}]}]}}`)
	if got := apply(t, installing(target, Guard)); strings.Contains(got, "/old/") || !strings.Contains(got, "&& lint") {
		t.Errorf("got %s", got)
	}
}

func TestInstallKeepsALinkAndItsMode(t *testing.T) {
	target, path := withSettings(t, agent.Claude, "{}")
	dotfile := filepath.Join(t.TempDir(), "claude.json")
	for _, err := range []error{os.Rename(path, dotfile), os.Chmod(dotfile, 0o600), os.Symlink(dotfile, path)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	apply(t, installing(target, Guard))
	if info, err := os.Stat(dotfile); err != nil || info.Mode() != 0o600 || info.Size() < 100 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestInstallRefusesWhatItCannotRead(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": 1,\n}": "line 3", "// no\n{}": "line 1", "[]": "not a JSON object", `{"hooks":[]}`: `"hooks"`, `{"permissions":{"deny":"x"}}`: `"deny"`,
	} {
		target, _ := withSettings(t, agent.Claude, content)
		if _, err := target.Install(Guard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestRunSettings(t *testing.T) {
	var got struct{ Hooks map[string][]group }
	content, err := RunSettings(nil)
	if err != nil || json.Unmarshal([]byte(content), &got) != nil || len(got.Hooks["PreToolUse"]) != 1 || len(got.Hooks["UserPromptSubmit"]) != 1 {
		t.Errorf("got %s, %v", content, err)
	}
}

func TestAnothersPluginIsLeftAlone(t *testing.T) {
	target, _ := withSettings(t, agent.OpenCode, "export const Mine = () => ({})")
	if _, err := target.Install(Full); err == nil {
		t.Error("it would have been replaced")
	}
}

func TestInstallNamesTheSettingThatTurnsHooksOff(t *testing.T) {
	target, _ := withSettings(t, agent.Claude, `{"disableAllHooks": true}`)
	if change, err := target.Install(Full); err != nil || change.OffBy != "disableAllHooks" {
		t.Errorf("got %q, %v", change.OffBy, err)
	}
}

// An agent runs the same text in whichever shell it has.
func TestCommandWorksInEveryShell(t *testing.T) {
	for _, shell := range []string{"sh", "pwsh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil || runtime.GOOS == "windows" {
				t.Skip("no such shell")
			}
			t.Setenv("HOME", t.TempDir())
			program := filepath.Join(t.TempDir(), "O'Neil’s \"$tools\"; a,b", "keepfs")
			var call handler
			content, err := entry(agent.Find(agent.Copilot), Full, subscription{}, program)
			err = errors.Join(err, json.Unmarshal(content, &call), replaceFile(program, []byte("#!/bin/sh\necho \"$@\"; cat")), os.Chmod(program, 0o700))
			if err != nil {
				t.Fatal(err)
			}
			if parsed, level := parseCommand(call.Command); parsed != program || level != Full {
				t.Errorf("%s was read back as %q, %v", call.Command, parsed, level)
			}
			for _, want := range []string{"hook --agent copilot\n{é}", ""} {
				hook := exec.Command(shell, "-c", call.Command)
				hook.Stdin = strings.NewReader("{é}")
				if got, err := hook.Output(); err != nil || string(got) != want {
					t.Errorf("%s: got %q, %v; want %q", call.Command, got, err, want)
				}
				_ = os.Remove(program) // the second time, keepfs is gone
			}
		})
	}
}

func TestUninstallLeavesNoLinkDangling(t *testing.T) {
	target, path := withSettings(t, agent.Codex, "")
	apply(t, installing(target, Full))
	dotfile := filepath.Join(t.TempDir(), "hooks.json")
	if err := errors.Join(os.Rename(path, dotfile), os.Symlink(dotfile, path)); err != nil {
		t.Fatal(err)
	}
	if got := apply(t, target.Uninstall); got != "{}\n" {
		t.Errorf("got %q", got)
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	target, path := withSettings(t, agent.Claude, "{}")
	change, err := target.Install(Full)
	if err := errors.Join(err, os.Chmod(path, 0o444)); err != nil {
		t.Fatal(err)
	}
	if err := change.Apply(); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
}
