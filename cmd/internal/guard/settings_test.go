package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
)

const hookedSettings = `{
  "allow": [],
  "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "keepfs guard --agent claude --json"}]}]}
}
`

func TestOnlyAnEditThatStopsTheHooksIsRefused(t *testing.T) {
	dir := gittest.Project(t)
	type input map[string]any
	write := func(content string) input { return input{"content": content} }
	edit := func(old, replacement string) input { return input{"old_string": old, "new_string": replacement} }
	patch := func(action, body string) input {
		return input{"command": "*** Begin Patch\n*** " + action + " File: FILE\n" + body + "*** End Patch\n"}
	}
	const claude, local, codex, gemini = ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json"
	const plain, reordered = "{\n  \"allow\": []\n}\n", `{"hooks":{"PreToolUse":[{"hooks":[{"command":"lint"},
		{"command":"keepfs guard --agent claude --json","type":"command"}],"matcher":"Bash"}]}}`
	for _, test := range []struct {
		file, content, tool string
		input               input
		want                Decision
	}{
		{claude, plain, "Write", write(`{"allow": ["Bash(npm test)"]}`), Pass},
		{claude, plain, "Write", write(`{"disableAllHooks": true}`), Block},
		{local, "", "Write", write(`{"disable\u0041llHooks": true}`), Block},
		{local, "", "Write", write(`{"env": {"CLAUDE_CODE_SIMPLE": "1"}}`), Block},
		{local, `{"disableAllHooks": true}`, "Edit", edit("true", "false"), Pass},
		{local, `{"disableAllHooks": false}`, "Edit", edit("false", "true"), Block},
		{claude, hookedSettings, "Write", write(reordered), Pass},
		{claude, hookedSettings, "Write", write(plain), Block},
		{claude, hookedSettings, "Edit", edit(`"allow": []`, `"allow": ["Bash(npm test)"]`), Pass},
		{claude, strings.ReplaceAll(hookedSettings, "\n", "\r\n"), "Edit", edit("{\n  \"allow\": []", `{"allow": [1]`), Pass},
		{claude, hookedSettings, "Edit", edit(`"allow": []`, `"allow": [`), Block},
		{claude, hookedSettings, "Edit", edit(`"Bash"`, `"Nothing"`), Block},
		{claude, hookedSettings, "Edit", edit("PreToolUse", "Stop"), Block},
		{claude, hookedSettings, "Edit", edit("text that only a looser match finds", ""), Block},
		{claude, plain, "MultiEdit", input{"edits": []input{edit(`"allow"`, `"disableAllHooks"`), edit("[]", "true")}}, Block},
		{claude, plain, "replace_string_in_file", input{"oldString": "[]", "newString": "[1]"}, Pass},
		{"../.claude/settings.json", hookedSettings, "Edit", edit("[]", "[1]"), Pass},
		{"../.claude/settings.json", hookedSettings, "Write", write(plain), Block},
		{gemini, plain, "write_file", write("// mine\n{}"), Pass},
		{gemini, plain, "write_file", write(`{"hooksConfig": {"enabled": false}}`), Block},
		{gemini, plain, "write_file", write(`{"hooksConfig": {"disabled": ["keepfs hook"]}}`), Block},
		{".codex/hooks.json", hookedSettings, "apply_patch", patch("Update", "@@ {\n-\"allow\": [],\n+  \"allow\": [1],\n"), Pass},
		{".codex/hooks.json", hookedSettings, "apply_patch", patch("Update", "@@\n   \"allow\": [],\n+  \"x\": {\n@@\n }\n+}\n"), Block},
		{".codex/hooks.json", hookedSettings, "apply_patch", patch("Delete", ""), Block},
		{".codex/hooks.json", plain, "apply_patch", patch("Delete", ""), Pass},
		{claude, "", "apply_patch", patch("Add", "+{\"disableAllHooks\": true}\n"), Block},
		{codex, "", "apply_patch", patch("Add", "+model = 'x'\n"), Pass},
		{codex, "model = 'x'\n", "apply_patch", patch("Update", "@@\n+[features]\n+hooks = false\n"), Block},
		{codex, "[hooks.state.a]\nenabled = true\n", "Edit", edit("true", "false"), Block},
		{".opencode/plugins/keepfs.js", "a", "Write", write("b"), Block},
		{".keepfs.toml", "", "Write", write("# nothing"), Block},
	} {
		file := filepath.Join(dir, test.file)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(test.content), 0o644); err != nil {
			t.Fatal(err)
		}
		if command, ok := test.input["command"].(string); ok {
			test.input["command"] = strings.Replace(command, "FILE", file, 1)
		} else {
			test.input["file_path"] = file
		}
		arguments, _ := json.Marshal(test.input)
		call := agent.Read(strings.NewReader(fmt.Sprintf(`{"tool_name": %q, "tool_input": %s}`, test.tool, arguments)), agent.Claude, dir)
		if got := Read(t.Context(), call).Judge(t.Context(), Kept{Holds: func(string, bool) bool { return true }}); got.Decision != test.want {
			t.Errorf("%s %s: %s", test.tool, arguments, got.Reason)
		}
	}
}
