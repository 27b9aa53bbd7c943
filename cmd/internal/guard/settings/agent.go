// Package settings adds the guard to the settings of coding agents, and takes it out again.
package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Agent is a coding agent that can call the guard. It serves as a flag's value.
type Agent string

const (
	Claude Agent = "claude"
	Codex  Agent = "codex"
	Gemini Agent = "gemini"
	Cursor Agent = "cursor"
)

func agents() []Agent { return []Agent{Claude, Codex, Gemini, Cursor} }

func (a *Agent) String() string { return string(*a) }

// Type names the flag's value in the help.
func (a *Agent) Type() string { return "AGENT" }

// Set accepts the name of a known agent.
func (a *Agent) Set(name string) error {
	if *a = Agent(strings.ToLower(name)); !slices.Contains(agents(), *a) {
		return fmt.Errorf("%q is not claude, codex, gemini or cursor", name)
	}
	return nil
}

// files returns the names of the agent's files that can turn a hook off. Ours goes in the first.
func (a Agent) files() []string {
	switch a {
	case Claude:
		return []string{"settings.json", "settings.local.json"}
	case Codex:
		return []string{"hooks.json", "config.toml"}
	case Gemini:
		return []string{"settings.json"}
	default:
		return []string{"hooks.json"}
	}
}

func (a Agent) folder() string { return "." + string(a) }

// userFolder returns "" if there is no home folder.
func (a Agent) userFolder() string {
	if dir := os.Getenv(map[Agent]string{Claude: "CLAUDE_CONFIG_DIR", Codex: "CODEX_HOME"}[a]); filepath.IsAbs(dir) {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, a.folder())
}

// Names returns every agent's settings files, slash-separated and relative to a project.
func Names() []string {
	var names []string
	for _, agent := range agents() {
		for _, file := range agent.files() {
			names = append(names, agent.folder()+"/"+file)
		}
	}
	return names
}

// UserFiles returns the paths of every agent's settings for all projects.
func UserFiles() []string {
	paths := []string{"/etc/claude-code/managed-settings.json"}
	for _, agent := range agents() {
		for _, file := range agent.files() {
			if folder := agent.userFolder(); folder != "" {
				paths = append(paths, filepath.Join(folder, file))
			}
		}
	}
	return paths
}
