package agent

import (
	"os"
	"strconv"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// All returns every agent, with its paths as the environment now has them.
func All() []Agent {
	settings := func(name string) string { return under("XDG_CONFIG_HOME", ".config", name) }
	data := func(name string) string { return under("XDG_DATA_HOME", ".local/share", name) }
	state := func(name string) string { return under("XDG_STATE_HOME", ".local/state", name) }
	cache := func(name string) string { return under("XDG_CACHE_HOME", ".cache", name) }
	sharedSkills := config.Home("", ".agents/skills")
	gemini := func(name string) string { return under("GEMINI_CLI_HOME", "", ".gemini/"+name) }
	uid := strconv.Itoa(os.Getuid())
	return []Agent{{
		Name: Claude, Title: "Claude Code", Programs: []string{"claude"},
		Home:       config.Home("CLAUDE_CONFIG_DIR", ".claude"),
		Skills:     under("CLAUDE_CONFIG_DIR", ".claude", "skills"),
		State:      []string{data("claude"), state("claude")},
		StateFiles: []string{under("CLAUDE_CONFIG_DIR", "", ".claude.json")},
		Daemon:     "/tmp/cc-daemon-" + uid, NoDaemonEnv: []string{"CLAUDE_CODE_DISABLE_AGENT_VIEW=1"},
		NoHooksFlags: []string{"--bare"},
		Logins:       []string{under("CLAUDE_CONFIG_DIR", ".claude", ".credentials.json")},
		ByHand: []string{
			"*.md", "settings.json", "settings.local.json", "keybindings.json", "agents", "commands", "skills", "rules",
			"hooks", "output-styles", "workflows", "themes", "statusline*", "agent-memory", "projects/*/memory",
		},
		Hooks: Hooks{
			UserFile: "settings.json", ProjectFile: ".claude/settings.json", Switches: []string{"settings.local.json"},
			SubfolderFile: ".claude/settings.local.json",
			TimeoutUnits:  1, Events: claudeEvents("PostToolUse", "PostToolUseFailure"), CanAsk: true,
			Matcher: "Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|ExitWorktree|mcp__.*",
		},
	}, {
		Name: Codex, Title: "Codex", Programs: []string{"codex"}, Skills: sharedSkills,
		Home:   config.Home("CODEX_HOME", ".codex"),
		Daemon: "/tmp/codex-daemon-" + uid, NoDaemonFlags: []string{"--no-daemon"},
		Logins: []string{under("CODEX_HOME", ".codex", "auth.json"), under("CODEX_HOME", ".codex", ".credentials.json")},
		// It installs its own skills in skills/.system.
		ByHand: []string{"*.md", "*config.toml", "hooks.json", "hooks", "agents", "prompts", "rules", "memories", "skills/[^.]*"},
		Hooks: Hooks{
			UserFile: "hooks.json", ProjectFile: ".codex/hooks.json", Switches: []string{"config.toml"},
			TimeoutUnits: 1, Events: claudeEvents("PostToolUse"), Matcher: "Bash|apply_patch|mcp__.*",
			Next: "Codex skips the hooks until you trust them: type /hooks in Codex.",
		},
	}, {
		Name: Gemini, Title: "Gemini CLI", Programs: []string{"gemini"}, Skills: sharedSkills,
		Home:   gemini(""),
		Logins: []string{gemini("oauth_creds.json"), gemini("mcp-oauth-tokens.json"), gemini(".env")},
		ByHand: []string{"*.md", "settings.json", "keybindings.json", "agents", "commands", "skills", "policies", "hooks", "tmp/*/memory"},
		Hooks: Hooks{ // it has "ask", but that hangs `gemini -p`
			UserFile: "settings.json", ProjectFile: ".gemini/settings.json", TopOnly: true, Comments: true,
			TimeoutUnits: 1000, Matcher: "run_shell_command|write_file|replace|mcp_.*",
			Events: map[Moment][]string{
				Start: {"SessionStart"}, Prompt: {"BeforeAgent"}, Before: {"BeforeTool"}, After: {"AfterTool"}, Stop: {"AfterAgent"},
			},
		},
	}, {
		Name: Cursor, Title: "Cursor", Programs: []string{"cursor", "cursor-agent"}, Skills: sharedSkills,
		Home:   config.Home("", ".cursor"),
		State:  []string{config.Home("CURSOR_CONFIG_DIR", ".config/cursor"), data("cursor-agent")},
		Logins: []string{under("CURSOR_CONFIG_DIR", ".config/cursor", "auth.json")},
		ByHand: []string{"cli-config.json", "permissions.json", "sandbox.json", "hooks.json", "hooks", "rules", "agents", "commands", "skills"},
		Hooks: Hooks{
			UserFile: "hooks.json", ProjectFile: ".cursor/hooks.json", Format: Flat, TimeoutUnits: 1, CanAsk: true,
			Events: map[Moment][]string{
				Start: {"sessionStart"}, Prompt: {"beforeSubmitPrompt"}, Before: {"preToolUse", cursorShellEvent},
				After: {"postToolUse", "postToolUseFailure"}, Stop: {"stop"},
			},
		},
	}, {
		Name: Copilot, Title: "Copilot CLI", Programs: []string{"copilot"}, Skills: sharedSkills,
		Home:   config.Home("COPILOT_HOME", ".copilot"),
		Signs:  []string{config.Home("", ".vscode"), config.Home("", ".vscode-server"), config.Home("", ".vscode-insiders")},
		Caches: []string{cache("copilot")},
		Logins: []string{under("COPILOT_HOME", ".copilot", "config.json")}, // where there is no keyring
		ByHand: []string{"*.md", "settings.json", "lsp-config.json", "permissions-config.json", "instructions", "agents", "skills", "hooks"},
		Hooks: Hooks{
			UserFile: "hooks/keepfs.json", ProjectFile: ".github/hooks/keepfs.json", Format: Flat,
			TimeoutUnits: 1, Events: claudeEvents("PostToolUse", "PostToolUseFailure"), CanAsk: true,
		},
	}, {
		Name: OpenCode, Title: "OpenCode", Programs: []string{"opencode", ".opencode"}, Skills: sharedSkills,
		Home:   settings("opencode"),
		State:  []string{data("opencode"), state("opencode")},
		Caches: []string{cache("opencode")},
		Logins: []string{data("opencode/auth.json"), data("opencode/mcp-auth.json")},
		ByHand: []string{"*.md", "opencode.json*", "tui.json*", "agent*", "command*", "mode*", "theme*", "skill*", "plugin*", "tool*"},
		Hooks: Hooks{ // our plugin speaks as Claude Code does
			UserFile: "plugins/keepfs.js", ProjectFile: ".opencode/plugins/keepfs.js", Format: Plugin,
			Events: claudeEvents("PostToolUse"),
		},
	}, {
		Name: Aider, Title: "Aider", Programs: []string{"aider"}, Home: config.Home("", ".aider"),
	}}
}

// cursorShellEvent follows preToolUse for a shell command. Only there can a hook ask the user.
const cursorShellEvent = "beforeShellExecution"

func claudeEvents(after ...string) map[Moment][]string {
	return map[Moment][]string{
		Start: {"SessionStart"}, Prompt: {"UserPromptSubmit"}, Before: {"PreToolUse"}, After: after, Stop: {"Stop"},
	}
}

// programs is built once, since a mount looks up every process that writes.
var programs = sync.OnceValue(func() map[string]Name {
	names := map[string]Name{}
	for _, a := range All() {
		for _, program := range a.Programs {
			names[program] = a.Name
		}
	}
	return names
})

// Moment is a point in a session at which a hook is called.
type Moment int

const (
	Unknown Moment = iota
	Start
	Prompt
	Before // a tool call
	After
	Stop // the agent has answered a prompt
)

// Action is what a tool does to files.
type Action int

const (
	Opaque       Action = iota // it may do anything, as an MCP server's tool may
	Reads                      // it changes none
	Shell                      // it runs Call.Command in Bash, or on Windows perhaps in PowerShell
	PowerShell                 // it runs Call.Command in PowerShell
	Patches                    // it applies Call.Command, a patch in Codex's format
	Writes                     // it changes Call.Files
	Deletes                    // it removes Call.Files
	ExitWorktree               // it removes the worktree that it is in, with uncommitted work
)

// actionOf knows every agent's tools at once, since several agents load Claude Code's hooks.
func actionOf(tool string) Action {
	switch tool {
	case "Bash", "bash", "Shell", "shell", "Monitor", "run_shell_command", "run_in_terminal", "runTerminalCommand":
		return Shell
	case "PowerShell", "powershell":
		return PowerShell
	case "apply_patch":
		return Patches
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "write", "edit", "multiedit", "create", "write_file", "replace",
		"create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file", "edit_notebook_file":
		return Writes
	case "Delete":
		return Deletes
	case "ExitWorktree":
		return ExitWorktree
	case "Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "TodoWrite", "AskUserQuestion", "Task", "Agent",
		"read", "grep", "glob", "list", "view", "rg", "webfetch", "websearch", "todowrite", "question", "task", "skill", "report_intent",
		"read_file", "list_dir", "file_search", "grep_search", "semantic_search", "get_errors", "fetch_webpage", "manage_todo_list":
		return Reads
	}
	return Opaque
}
