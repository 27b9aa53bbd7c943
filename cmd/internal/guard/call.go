package guard

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/guard/settings"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// hookCall is what any of the agents sends to a hook. The rest, such as the user's e-mail address
// from Cursor, is never read.
type hookCall struct {
	Event   string   `json:"hook_event_name"`
	Cwd     string   `json:"cwd"`
	Roots   []string `json:"workspace_roots"` // Cursor, whose cwd may be empty
	Session string   `json:"session_id"`
	Turn    string   `json:"turn_id"` // only Codex
	Tool    string   `json:"tool_name"`
	ToolUse string   `json:"tool_use_id"`
	Command string   `json:"command"` // Cursor
	Input   struct {
		Command  commandLine `json:"command"`
		Dir      string      `json:"dir_path"` // Gemini
		Workdir  string      `json:"workdir"`  // Codex
		File     string      `json:"file_path"`
		Notebook string      `json:"notebook_path"`
	} `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
	Error    json.RawMessage `json:"error"`
}

// commandLine is given as a string, or by Codex's older shell tool as a list of words.
type commandLine string

func (c *commandLine) UnmarshalJSON(data []byte) error {
	var words []string
	if json.Unmarshal(data, &words) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for i, word := range words {
		words[i] = text.Quote(word)
	}
	*c = commandLine(strings.Join(words, " "))
	return nil
}

// agent returns who is calling. The call's own shape outweighs the flag: Cursor loads Claude's hooks too.
func (c *hookCall) agent(flag settings.Agent) settings.Agent {
	switch {
	case c.Event == "beforeShellExecution", c.Event == "preToolUse", c.Event == "" && c.Command != "":
		return settings.Cursor
	case c.Event == "BeforeTool", c.Event == "AfterTool":
		return settings.Gemini
	case c.Turn != "" && flag == settings.Claude:
		return settings.Codex
	}
	return flag
}

func (c *hookCall) before() bool {
	return c.Event == "" || strings.EqualFold(c.Event, "PreToolUse") || c.Event == "BeforeTool" || c.Event == "beforeShellExecution"
}

func (c *hookCall) after() bool {
	return c.Event == "PostToolUse" || c.Event == "PostToolUseFailure" || c.Event == "AfterTool"
}

func (c *hookCall) command() string { return cmp.Or(string(c.Input.Command), c.Command) }

// dialect returns the language of the command, if the tool runs one.
func (c *hookCall) dialect(agent settings.Agent) (effect.Dialect, bool) {
	switch c.Tool {
	case "PowerShell":
		return effect.PowerShell, true
	case "apply_patch":
		return effect.Patch, true
	case "", "Bash", "Shell", "shell", "run_shell_command", "Monitor":
		// On Windows only Claude's Bash tool is Bash.
		if runtime.GOOS == "windows" && agent != settings.Claude {
			return effect.PowerShell, true
		}
		return effect.Bash, c.command() != ""
	}
	return 0, false
}

// written returns the file that the tool changes, if it is one that does.
func (c *hookCall) written() string {
	switch c.Tool {
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace":
		return cmp.Or(c.Input.File, c.Input.Notebook)
	}
	return ""
}

// dir returns the folder that the tool runs in. The hook's own is the last resort.
func (c *hookCall) dir(own string) string {
	dir := own
	for _, step := range []string{cmp.Or(c.Roots...), c.Cwd, c.Input.Dir, c.Input.Workdir} {
		if filepath.IsAbs(step) {
			dir = ""
		}
		dir = filepath.Join(dir, step)
	}
	return dir
}
