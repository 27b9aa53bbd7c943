package settings

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

const timeoutSeconds = 10

type handler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type group struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`
}

// subscription is an event that the guard wants, and for which tools.
type subscription struct{ event, tools string }

func (a Agent) subscriptions() []subscription {
	switch a {
	case Claude:
		const shells = "Bash|PowerShell|Monitor"
		return []subscription{
			{"PreToolUse", shells + "|Write|Edit|MultiEdit|NotebookEdit"}, {"PostToolUse", shells}, {"PostToolUseFailure", shells},
		}
	case Codex:
		return []subscription{{"PreToolUse", "Bash|apply_patch"}, {"PostToolUse", "Bash|apply_patch"}}
	case Gemini:
		return []subscription{{"BeforeTool", "run_shell_command|write_file|replace"}, {"AfterTool", "run_shell_command"}}
	default:
		return []subscription{{event: "beforeShellExecution"}}
	}
}

// entry returns the element of an event's list that calls the guard, as JSON.
func (a Agent) entry(s subscription, program string) ([]byte, error) {
	call := handler{Type: "command", Command: program + " guard --agent " + string(a), Timeout: timeoutSeconds}
	switch a {
	case Cursor:
		call.Type = ""
		return json.Marshal(call)
	case Gemini:
		call.Timeout *= 1000
	}
	return json.Marshal(group{s.tools, []handler{call}})
}

// callsGuard reports whether a hook's command is the guard and nothing else.
func callsGuard(command string) bool {
	i := strings.LastIndex(command, " guard")
	if i < 0 {
		return false
	}
	program, flags := command[:i], command[i+len(" guard"):]
	words := strings.Fields(strings.ReplaceAll(flags, "=", " "))
	if strings.ContainsAny(program, ";&|") || flags != "" && (len(words) != 2 || words[0] != "--agent") {
		return false
	}
	self, _ := os.Executable() // it may have been renamed
	name := filepath.Base(strings.Trim(program, `'"`))
	return strings.HasPrefix(name, "keepfs") || name == filepath.Base(self)
}

// program returns this binary as a shell word. For a file that others share it is the bare name,
// if PATH finds this binary by it.
func program(shared bool) (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath("keepfs"); err == nil && sameFile(found, path) {
		if shared {
			return "keepfs", nil
		}
		path = found // a package manager's link outlives the version that it points to
	}
	if runtime.GOOS == "windows" {
		path = filepath.ToSlash(path)
	}
	return text.Quote(path), nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// denyRules are Claude Code's own second line of defence, should the hook not run.
func denyRules() []string {
	return []string{
		"Bash(keepfs prune)", "Bash(keepfs prune *)", "Bash(keepfs unmount)", "Bash(keepfs unmount *)",
		"Bash(keepfs guard uninstall)", "Bash(keepfs guard uninstall *)", "Bash(fusermount3 -u *)",
		"Edit(**/.keepfs.toml)", "Edit(**/.claude/settings.json)", "Edit(**/.claude/settings.local.json)",
		"Edit(~/.claude/settings.json)", "Edit(**/_archive.keepfs/**)",
	}
}

// archiveRule covers the archive of the folder that Claude Code is started in.
const archiveRule = "Edit(./_archive/**)"
