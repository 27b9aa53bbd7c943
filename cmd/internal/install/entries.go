package install

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// timeoutSeconds leaves room for a checkpoint and the guard, each with a limit of its own.
const timeoutSeconds = 30

// Level is how much a settings file has keepfs do.
type Level int

const (
	Off   Level = iota
	Guard       // judge tool calls, as after `guard install`
	Full        // also keep the session's history, as after `enable`
)

// arguments are those of keepfs in a hook. Either command answers in JSON.
func (l Level) arguments(name agent.Name) []string {
	if l == Full {
		return []string{"hook", "--agent", string(name)}
	}
	return []string{"guard", "--agent", string(name), "--json"}
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

// subscription is an event that keepfs wants, and for which tools.
type subscription struct{ event, tools string }

func subscriptions(hooks agent.Hooks, level Level) []subscription {
	var all []subscription
	for _, moment := range slices.Sorted(maps.Keys(hooks.Events)) {
		for _, event := range hooks.Events[moment] {
			if moment == agent.Before || moment == agent.After {
				all = append(all, subscription{event, hooks.Matcher})
			} else if level == Full {
				all = append(all, subscription{event: event})
			}
		}
	}
	return all
}

// entry returns the element of an event's list that calls keepfs, as JSON.
func entry(a agent.Agent, level Level, s subscription, program string) ([]byte, error) {
	command := text.CommandWord(program) + " " + strings.Join(level.arguments(a.Name), " ")
	// Gemini CLI and Copilot CLI block every tool if a hook fails, as it does once keepfs is gone.
	// Cursor goes on after a failure, and would block on a success without an answer.
	if a.Name != agent.Cursor {
		command += "; exit 0"
	}
	call := handler{"command", command, timeoutSeconds * a.Hooks.TimeoutUnits}
	if a.Hooks.Format == agent.Flat {
		return json.Marshal(call)
	}
	return json.Marshal(group{s.tools, []handler{call}})
}

// parseCommand returns the program and level of a hook's command, if it calls keepfs and nothing else.
func parseCommand(command string) (program string, level Level) {
	parts := regexp.MustCompile(`^((?:[^;&|']|'[^']*'|"[^"]*")+) (guard|hook)(?: +--agent[ =]\w+)?(?: --json)?(?:; exit 0)?$`).FindStringSubmatch(command)
	if parts == nil {
		return "", Off
	}
	program = regexp.MustCompile(`'([^']*)'|"([^"]*)"`).ReplaceAllString(parts[1], "$1$2")
	self, _ := os.Executable() // it may have been renamed
	switch name := path.Base(filepath.ToSlash(program)); {
	case !strings.HasPrefix(name, "keepfs") && name != filepath.Base(self):
		return "", Off
	case parts[2] == "hook":
		return program, Full
	}
	return program, Guard
}

// Program returns the path by which hooks and timers are to call this binary.
func Program() (string, error) {
	if found, ok := onPath(); ok {
		return found, nil // a package manager's link outlives the version that it points to
	}
	return os.Executable()
}

// onPath returns where PATH finds keepfs, if that is this binary.
func onPath() (string, bool) {
	self, _ := os.Executable()
	found, _ := exec.LookPath("keepfs")
	first, errFirst := os.Stat(self)
	second, errSecond := os.Stat(found)
	return found, errFirst == nil && errSecond == nil && os.SameFile(first, second) && filepath.IsAbs(found)
}

// denyRules are Claude Code's own second line of defence, should the hook not run.
func denyRules() []string {
	return []string{
		"Bash(keepfs prune)", "Bash(keepfs prune *)", "Bash(keepfs unmount)", "Bash(keepfs unmount *)",
		"Bash(keepfs disable)", "Bash(keepfs disable *)", dismissRule, "Bash(keepfs lost --dismiss *)",
		"Bash(keepfs guard uninstall)", "Bash(keepfs guard uninstall *)", "Bash(fusermount3 -u *)",
		"Edit(**/.keepfs.toml)", "Edit(**/_archive.keepfs/**)",
	}
}

// dismissRule came when the former rules went, so it tells the settings of earlier releases apart.
const dismissRule = "Bash(keepfs lost --dismiss)"

// isFormerRule reports whether earlier releases added a deny rule that is not wanted any more.
func isFormerRule(rule string) bool {
	return rule == "Edit(**/.claude/settings.json)" || rule == "Edit(**/.claude/settings.local.json)" || rule == "Edit(~/.claude/settings.json)"
}

// archiveRule covers the archive of the folder that Claude Code is started in.
const archiveRule = "Edit(./_archive/**)"
