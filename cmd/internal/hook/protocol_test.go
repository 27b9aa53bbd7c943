package hook

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
	"github.com/keepfs/keepfs/cmd/internal/guard"
)

func answer(t *testing.T, hook Hook, input string) (blocks bool, stdout, stderr string) {
	var out, errs strings.Builder
	hook.Stdout, hook.Stderr = &out, &errs
	blocks = hook.Answer(t.Context(), strings.NewReader(input))
	return blocks, out.String(), errs.String()
}

// Calls as the agents send them. DIR stands for the project.
const (
	claudeBash  = `{"hook_event_name":"PreToolUse","cwd":"DIR","tool_name":"Bash","tool_input":{"command":%q}}`
	codexBash   = `{"hook_event_name":"PreToolUse","cwd":"DIR","turn_id":"1","tool_name":"Bash","tool_input":{"command":%q}}`
	copilotBash = `{"hook_event_name":"PreToolUse","cwd":"DIR","timestamp":"now","tool_name":"Bash","tool_input":{"command":%q}}`
	vscodeShell = `{"hookEventName":"PreToolUse","cwd":"DIR","timestamp":"now","tool_name":"run_in_terminal","tool_input":{"command":%q}}`
	geminiShell = `{"hook_event_name":"BeforeTool","cwd":"DIR","tool_name":"run_shell_command","tool_input":{"command":%q,"dir_path":"data"}}`
	cursorShell = `{"hook_event_name":"beforeShellExecution","cwd":"","workspace_roots":["DIR"],"command":%q}`
	cursorTool  = `{"hook_event_name":"preToolUse","workspace_roots":["DIR"],"tool_name":%q,"tool_input":{%q:%q}}`
	anyTool     = `{"hook_event_name":"PreToolUse","cwd":"DIR","tool_name":%q,"tool_input":{%q:%q}}`
	cursorAllow = `{"permission":"allow"}`
)

func projectThatAsks(t *testing.T) string {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `printf '[[guard.rule]]\ncommand = "deploy"\naction = "ask"' > .keepfs.toml`)
	return dir
}

func TestPlainGuardBlocksByStatus(t *testing.T) {
	dir := projectThatAsks(t)
	gittest.Shell(t, dir, `git worktree add -q .claude/worktrees/tray; echo work > .claude/worktrees/tray/new.js`)
	const exitWorktree = `{"cwd":"DIR/.claude/worktrees/tray/src","tool_name":"ExitWorktree","tool_input":{"action":%q,"discard_changes":true}}`
	for _, test := range []struct {
		agent  agent.Name
		input  string
		blocks bool
		stdout string // how it starts
	}{
		{agent.Claude, "", false, ""},
		{agent.Claude, "[]", false, ""},
		{agent.Claude, `{"tool_name":"Bash","tool_input":{"command":7}}`, false, ""},
		{agent.Claude, fmt.Sprintf(claudeBash, "ls"), false, ""},
		{agent.Claude, "\ufeff" + fmt.Sprintf(claudeBash, "rm .env"), true, ""},
		{agent.Claude, fmt.Sprintf(claudeBash, "ls"+strings.Repeat(" ", 20<<20)), true, ""},
		{agent.Claude, fmt.Sprintf(claudeBash, "deploy"), false, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask",`},
		{agent.Claude, fmt.Sprintf(anyTool, "Edit", "file_path", "DIR/.claude/settings.json"), true, ""},
		{agent.Claude, fmt.Sprintf(anyTool, "Write", "file_path", "DIR/src/../_archive/x"), true, ""},
		{agent.Claude, fmt.Sprintf(anyTool, "Write", "file_path", "DIR/notes.txt"), false, ""},
		{agent.Claude, fmt.Sprintf(anyTool, "Write", "content", strings.Repeat("x", 2<<20)), false, ""},
		{agent.Claude, fmt.Sprintf(anyTool, "Read", "file_path", "DIR/.keepfs.toml"), false, ""},
		{agent.Claude, fmt.Sprintf(anyTool, "mcp__remote__run", "command", "rm .env"), false, ""},
		{agent.Claude, fmt.Sprintf(exitWorktree, "remove"), true, ""},
		{agent.Claude, fmt.Sprintf(exitWorktree, "keep"), false, ""},
		{agent.Claude, fmt.Sprintf(cursorShell, "ls"), false, cursorAllow},
		{agent.Claude, fmt.Sprintf(cursorTool, "Shell", "command", "deploy"), true, ""},
		{agent.Claude, fmt.Sprintf(cursorTool, "Delete", "file_path", ".env"), true, ""},
		{agent.Claude, fmt.Sprintf(vscodeShell, "rm .env"), true, ""},
		{agent.Claude, fmt.Sprintf(anyTool, "create_file", "filePath", "DIR/.keepfs.toml"), true, ""},
		{agent.Claude, fmt.Sprintf(anyTool, "Write", "path", "DIR/.keepfs.toml"), true, ""},
		{agent.Claude, `{"cwd":"DIR","tool_name":"Edit","tool_input":"*** Begin Patch\n*** Delete File: .env\n"}`, true, ""},
		{agent.Codex, fmt.Sprintf(claudeBash, "deploy"), true, ""},
		{agent.Codex, fmt.Sprintf(anyTool, "apply_patch", "command", "*** Add File: a.sh\n+x; rm -rf data\n"), false, ""},
		{agent.Codex, fmt.Sprintf(anyTool, "apply_patch", "command", "*** Update File: .keepfs.toml\n"), true, ""},
		{agent.Codex, `{"cwd":"DIR","tool_name":"shell","tool_input":{"command":["bash","-lc","rm .env"]}}`, true, ""},
		{agent.Gemini, fmt.Sprintf(geminiShell, "rm hero.json"), true, ""},
		{agent.Gemini, fmt.Sprintf(geminiShell, "rm .env"), false, ""},
		{agent.Gemini, fmt.Sprintf(geminiShell, "deploy"), true, ""},
		{agent.Gemini, fmt.Sprintf(anyTool, "write_file", "file_path", ".gemini/settings.json"), true, ""},
		{agent.Cursor, "{", false, cursorAllow},
		{agent.Cursor, fmt.Sprintf(cursorShell, "rm .env"), true, ""},
		{agent.Cursor, fmt.Sprintf(cursorShell, "deploy"), false, `{"permission":"ask",`},
	} {
		hook := Hook{Agent: test.agent, Dir: "/", GuardOnly: true, BlockByStatus: true}
		blocks, stdout, stderr := answer(t, hook, strings.ReplaceAll(test.input, "DIR", dir))
		if blocks != test.blocks || blocks != (stderr != "") || !strings.HasPrefix(stdout, test.stdout) || test.stdout == "" && stdout != "" {
			t.Errorf("%s, %.200s: blocks: %v, stdout %q, stderr %q", test.agent, test.input, blocks, stdout, stderr)
		}
	}
}

// Each gets its own answer even from the hook that was installed for Claude Code.
func TestBlockInEachAgentsJSON(t *testing.T) {
	dir := gittest.Project(t)
	const nested = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":WHY}`
	for call, want := range map[string]string{
		claudeBash:  nested + `}`,
		codexBash:   nested + `}`,
		copilotBash: nested + `,"permissionDecision":"deny","permissionDecisionReason":WHY}`,
		vscodeShell: nested + `,"permissionDecision":"deny","permissionDecisionReason":WHY}`,
		geminiShell: `{"decision":"deny","reason":WHY}`,
		cursorShell: `{"permission":"deny","user_message":WHY,"agent_message":WHY}`,
	} {
		input := strings.ReplaceAll(fmt.Sprintf(call, "git push -f"), "DIR", dir)
		blocks, stdout, _ := answer(t, Hook{Agent: agent.Claude, Dir: "/", GuardOnly: true}, input)
		if got := regexp.MustCompile(`"keepfs guard blocked[^"]+"`).ReplaceAllString(stdout, "WHY"); blocks || got != want+"\n" {
			t.Errorf("%s: got %s", call, got)
		}
	}
}

func TestCursorAsksInItsSecondEvent(t *testing.T) {
	dir := projectThatAsks(t)
	gittest.Shell(t, dir, `mkdir ~/.cursor; echo '{"hooks":{"beforeShellExecution":[{"command":"keepfs hook --agent cursor"}]}}' > ~/.cursor/hooks.json`)
	for call, want := range map[string]string{fmt.Sprintf(cursorTool, "Shell", "command", "deploy"): cursorAllow, fmt.Sprintf(cursorShell, "deploy"): `"ask"`} {
		if _, got, _ := answer(t, Hook{Agent: agent.Cursor, GuardOnly: true}, strings.ReplaceAll(call, "DIR", dir)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", call, got)
		}
	}
}

func TestCursorWithoutAFolderCopiesNothing(t *testing.T) {
	settings := filepath.Join(filepath.Dir(gittest.Project(t)), ".cursor")
	gittest.Shell(t, "/", "mkdir ~/.cursor")
	_, got, _ := answer(t, Hook{Agent: agent.Cursor, Dir: settings}, `{"hook_event_name":"sessionStart","workspace_roots":[]}`)
	if !strings.Contains(got, "NOT protected") {
		t.Errorf("got %s", got)
	}
}

func TestLogHoldsEachBlockOnceAndNoSecret(t *testing.T) {
	dir := gittest.Project(t)
	const push = "git push -f https://me:hunter2@example.com/x"
	for _, command := range []string{"ls", push, push, "KEEPFS_GUARD_BYPASS=1 TOKEN=hunter2 rm .env"} {
		answer(t, Hook{Agent: agent.Cursor, Dir: dir, GuardOnly: true}, fmt.Sprintf(`{"conversation_id":"1","command":%q,"user_email":"hunter2@example.com"}`, command))
	}
	records, err := guard.Latest(dir, 5)
	if err != nil || len(records) != 2 || records[0].Outcome != "bypassed" || records[1].Outcome != "blocked" {
		t.Errorf("got %+v, %v", records, err)
	}
	if found := gittest.Shell(t, config.StateDir(), "grep -r hunter2 . || true"); found != "" {
		t.Errorf("a secret was stored: %s", found)
	}
	if records, _ := guard.Latest(dir+"2", 5); len(records) > 0 {
		t.Errorf("another project got %+v", records)
	}
}

func TestALongOutputIsNotTakenForACallToBlock(t *testing.T) {
	input := fmt.Sprintf(`{"hook_event_name":"PostToolUse","tool_name":"Edit","tool_input":{"file_path":"a"},"tool_response":%q}`, strings.Repeat("x", 17<<20))
	blocks, stdout, _ := answer(t, Hook{Agent: agent.Claude, Dir: gittest.Project(t), GuardOnly: true, BlockByStatus: true}, input)
	if blocks || stdout != "" {
		t.Errorf("got %v, %s", blocks, stdout)
	}
}

func TestCallsWithoutIDsAreToldApart(t *testing.T) {
	key := func(event, old string) string {
		input := fmt.Sprintf(`{"hook_event_name":%q,"tool_name":"replace","tool_input":{"file_path":"a","old_string":%q}}`, event, old)
		return (&exchange{call: agent.Read(strings.NewReader(input), agent.Gemini, t.TempDir())}).callKey()
	}
	if first := key("BeforeTool", "one"); first != key("AfterTool", "one") || first == key("BeforeTool", "two") {
		t.Error("two edits of one file are not two calls")
	}
}
