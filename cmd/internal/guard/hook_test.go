package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
	"github.com/keepfs/keepfs/cmd/internal/guard/settings"
)

func answer(t *testing.T, hook Hook, input string) (blocks bool, stdout, stderr string) {
	var out, errs strings.Builder
	hook.Stdout, hook.Stderr = &out, &errs
	blocks = hook.Answer(t.Context(), strings.NewReader(input))
	return blocks, out.String(), errs.String()
}

func TestProtocols(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `printf '[[guard.rule]]\ncommand = "deploy"\naction = "ask"' > .keepfs.toml`)
	const (
		bash   = `{"hook_event_name":"PreToolUse","cwd":"DIR","tool_name":"Bash","tool_input":{"command":%q}}`
		gemini = `{"hook_event_name":"BeforeTool","cwd":"DIR","tool_name":"run_shell_command","tool_input":{"command":%q,"dir_path":"data"}}`
		cursor = `{"hook_event_name":"beforeShellExecution","cwd":"","workspace_roots":["DIR"],"command":%q}`
		tool   = `{"hook_event_name":"PreToolUse","cwd":"DIR","tool_name":%q,"tool_input":{%q:%q}}`
		allow  = `{"permission":"allow"}`
	)
	for _, test := range []struct {
		agent  settings.Agent
		input  string
		blocks bool
		stdout string // how it starts
	}{
		{settings.Claude, "", false, ""},
		{settings.Claude, "[]", false, ""},
		{settings.Claude, `{"tool_name":"Bash","tool_input":{"command":7}}`, false, ""},
		{settings.Claude, fmt.Sprintf(bash, "ls"), false, ""},
		{settings.Claude, "\ufeff" + fmt.Sprintf(bash, "rm .env"), true, ""},
		{settings.Claude, fmt.Sprintf(bash, "ls"+strings.Repeat(" ", 20<<20)), true, ""},
		{settings.Claude, fmt.Sprintf(bash, "deploy"), false, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask",`},
		{settings.Claude, fmt.Sprintf(tool, "Edit", "file_path", "DIR/.claude/settings.json"), true, ""},
		{settings.Claude, fmt.Sprintf(tool, "Write", "file_path", "DIR/src/../_archive/x"), true, ""},
		{settings.Claude, fmt.Sprintf(tool, "Write", "file_path", "DIR/notes.txt"), false, ""},
		{settings.Claude, fmt.Sprintf(tool, "Read", "file_path", "DIR/.keepfs.toml"), false, ""},
		{settings.Claude, fmt.Sprintf(tool, "mcp__remote__run", "command", "rm .env"), false, ""},
		{settings.Claude, fmt.Sprintf(cursor, "ls"), false, allow},
		{settings.Codex, fmt.Sprintf(bash, "deploy"), true, ""},
		{settings.Codex, fmt.Sprintf(tool, "apply_patch", "command", "*** Add File: a.sh\n+x; rm -rf data\n"), false, ""},
		{settings.Codex, fmt.Sprintf(tool, "apply_patch", "command", "*** Update File: .codex/hooks.json\n"), true, ""},
		{settings.Codex, `{"cwd":"DIR","tool_name":"shell","tool_input":{"command":["bash","-lc","rm .env"]}}`, true, ""},
		{settings.Gemini, fmt.Sprintf(gemini, "rm hero.json"), true, ""},
		{settings.Gemini, fmt.Sprintf(gemini, "rm .env"), false, ""},
		{settings.Gemini, fmt.Sprintf(gemini, "deploy"), false, `{"systemMessage":`},
		{settings.Gemini, fmt.Sprintf(tool, "write_file", "file_path", ".gemini/settings.json"), true, ""},
		{settings.Cursor, "{", false, allow},
		{settings.Cursor, fmt.Sprintf(cursor, "rm .env"), true, ""},
		{settings.Cursor, fmt.Sprintf(cursor, "deploy"), false, `{"permission":"ask",`},
	} {
		blocks, stdout, stderr := answer(t, Hook{Agent: test.agent, Dir: "/"}, strings.ReplaceAll(test.input, "DIR", dir))
		if blocks != test.blocks || blocks != (stderr != "") || !strings.HasPrefix(stdout, test.stdout) || test.stdout == "" && stdout != "" {
			t.Errorf("%s, %.200s: blocks: %v, stdout %q, stderr %q", test.agent, test.input, blocks, stdout, stderr)
		}
	}
}

func TestLogHoldsBlocksAndBypassesWithoutSecrets(t *testing.T) {
	dir := gittest.Project(t)
	for _, command := range []string{"ls", "git push -f https://me:hunter2@example.com/x", "KEEPFS_GUARD_BYPASS=1 TOKEN=hunter2 rm .env"} {
		answer(t, Hook{Agent: settings.Cursor, Dir: dir}, fmt.Sprintf(`{"command":%q,"user_email":"hunter2@example.com"}`, command))
	}
	records, err := Latest(dir, 5)
	if err != nil || len(records) != 2 || records[0].Outcome != "bypassed" || records[1].Outcome != "blocked" {
		t.Errorf("got %+v, %v", records, err)
	}
	if log, _ := os.ReadFile(logFile()); strings.Contains(string(log), "hunter2") {
		t.Errorf("the log holds a secret: %s", log)
	}
	if records, _ := Latest(dir+"2", 5); len(records) > 0 {
		t.Errorf("another project got %+v", records)
	}
}

func TestNoticeIsGivenOnce(t *testing.T) {
	dir := gittest.Project(t)
	began := time.Now().Add(-time.Minute)
	if err := writeStart(startFile(&hookCall{ToolUse: "7"}), start{began, dir}); err != nil {
		t.Fatal(err)
	}
	hook := Hook{Agent: settings.Claude, Dir: "/", LossesSince: func(project string, since time.Time) (string, error) {
		if project != dir || !since.Equal(began) {
			t.Errorf("asked about %s since %v", project, since)
		}
		return "data went", nil
	}}
	for _, want := range []string{
		`{"hookSpecificOutput":{"hookEventName":"PostToolUseFailure","additionalContext":"data went"},"systemMessage":"data went"}` + "\n", "",
	} {
		if _, got, _ := answer(t, hook, `{"hook_event_name":"PostToolUseFailure","tool_use_id":"7"}`); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStartsAreBounded(t *testing.T) {
	dir := t.TempDir()
	for i := range 3 * maxStarts {
		if err := writeStart(filepath.Join(dir, fmt.Sprint(i)), start{}); err != nil {
			t.Fatal(err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > maxStarts {
		t.Errorf("%d files are left", len(entries))
	}
}

func TestBusyOnlyOnTheMount(t *testing.T) {
	for output, want := range map[string]bool{
		"rm: cannot remove '../kenku': Device or resource busy":     true,
		"rm: cannot remove '/mnt/disk': Device or resource busy":    false,
		"EBUSY: resource busy or locked, unlink '/home/kenku/x.db'": false,
	} {
		if got := busyOn("/home/kenku", output, nil); got != want {
			t.Errorf("%s: got %v", output, got)
		}
	}
}
