// Package agent is all that keepfs knows about coding agents: their programs, folders and settings
// files, what they send to a hook, and how they must be answered.
package agent

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// Name identifies an agent, in flags and in history. It serves as a flag's value.
type Name string

const (
	Claude   Name = "claude"
	Codex    Name = "codex"
	Gemini   Name = "gemini"
	Cursor   Name = "cursor"
	Copilot  Name = "copilot" // and VS Code, which reads the same files
	OpenCode Name = "opencode"
	Aider    Name = "aider"
)

// Agent is one row of the table. Its paths are absolute unless noted, and need not exist.
type Agent struct {
	Name Name
	// Title is what its makers call it.
	Title string
	// Programs are the names that it is started by.
	Programs []string

	// Home is the folder of its settings for all projects.
	Home string
	// Skills is the folder of the user's skills. It is "" for an agent without hooks.
	Skills string
	// Signs are folders of other programs that read its hooks.
	Signs []string
	// State lists the other folders that it writes, and StateFiles the single files.
	State, StateFiles []string
	// Logins are the files in its folders that hold tokens.
	Logins []string
	// ByHand are patterns, from Home, for what people write there: instructions, memory, subagents,
	// commands, skills and settings. Its own housekeeping has been known to delete those.
	ByHand []string
	// Caches are folders that it needs to write, and can fill again.
	Caches []string

	// Daemon, if it has one, is the folder by which its sessions find a process that runs their commands.
	Daemon string
	// NoDaemonFlags and NoDaemonEnv keep a session away from that process.
	NoDaemonFlags, NoDaemonEnv []string
	// NoHooksFlags are the flags under which it runs no hooks.
	NoHooksFlags []string

	Hooks Hooks
}

// Hooks says how an agent is made to call a program. It is empty for an agent that cannot be.
type Hooks struct {
	// UserFile is relative to Home, and ProjectFile to a project. Both are slash-separated.
	UserFile, ProjectFile string
	// SubfolderFile is the one that it reads in place of ProjectFile when it starts below the project's top.
	// TopOnly is set if it then reads none.
	SubfolderFile string
	TopOnly       bool
	// Switches are other files, beside those, that can turn a hook off.
	Switches []string
	Format   Format
	// Comments is whether the file may have them.
	Comments bool
	// TimeoutUnits is how many units of a hook's timeout make a second.
	TimeoutUnits int
	// Events has its names for each moment.
	Events map[Moment][]string
	// Matcher picks the tools that can write. Without one, every tool calls the hook.
	Matcher string
	// CanAsk is whether a hook can put a question to the user.
	CanAsk bool
	// Next is what the user must do before a new hook is called.
	Next string
}

// Format is the shape of a file of hooks.
type Format int

const (
	Grouped Format = iota // each event lists groups of commands, with a matcher
	Flat                  // each event lists commands, and the file has a version
	Plugin                // a JavaScript module
)

// Find returns the row of a known agent.
func Find(name Name) Agent {
	all := All()
	return all[slices.IndexFunc(all, func(a Agent) bool { return a.Name == name })]
}

// Hookable returns the agents that can call a hook.
func Hookable() []Agent {
	return slices.DeleteFunc(All(), func(a Agent) bool { return a.Hooks.UserFile == "" })
}

// Started returns the agent that a command line starts, directly or through its interpreter.
func Started(args []string) (Agent, bool) {
	if len(args) == 0 {
		return Agent{}, false
	}
	name := programName(args[0])
	if len(args) > 1 && (name == "node" || name == "bun" || strings.HasPrefix(name, "python")) {
		name = programName(args[1])
	}
	if found, ok := programs()[name]; ok {
		return Find(found), true
	}
	return Agent{}, false
}

func programName(path string) string {
	name := filepath.Base(path)
	if extension := filepath.Ext(name); slices.Contains([]string{".js", ".exe", ".cmd"}, strings.ToLower(extension)) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// Present reports whether this user seems to have the agent.
func (a Agent) Present() bool {
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	onPath := func(program string) bool { _, err := exec.LookPath(program); return err == nil }
	return exists(a.Home) || slices.ContainsFunc(a.Signs, exists) || slices.ContainsFunc(a.Programs, onPath)
}

// Folders returns Home and State.
func (a Agent) Folders() []string { return append([]string{a.Home}, a.State...) }

// HandWritten returns the existing files and folders that ByHand matches, and its Skills.
func (a Agent) HandWritten() (paths []string) {
	for _, pattern := range a.ByHand {
		names, _ := fs.Glob(os.DirFS(a.Home), pattern) // the table's patterns are sound
		for _, name := range names {
			paths = append(paths, filepath.Join(a.Home, name))
		}
	}
	if _, err := os.Lstat(a.Skills); err == nil {
		paths = append(paths, a.Skills)
	}
	return paths
}

// UserFiles returns the files in Home that can turn a hook off.
func (a Agent) UserFiles() []string { return append([]string{a.Hooks.UserFile}, a.Hooks.Switches...) }

// ProjectFiles returns the files that can turn a hook off, slash-separated and relative to a project.
func (a Agent) ProjectFiles() []string {
	names := []string{a.Hooks.ProjectFile}
	for _, file := range a.Hooks.Switches {
		names = append(names, filepath.ToSlash(filepath.Join(filepath.Dir(a.Hooks.ProjectFile), file)))
	}
	return names
}

// ProjectSettings returns the ProjectFiles of all agents.
func ProjectSettings() []string {
	var names []string
	for _, a := range Hookable() {
		names = append(names, a.ProjectFiles()...)
	}
	return names
}

// UserSettings returns the paths of the files that can turn a hook off in all projects.
func UserSettings() []string {
	paths := []string{"/etc/claude-code/managed-settings.json"}
	for _, a := range Hookable() {
		for _, file := range a.UserFiles() {
			paths = append(paths, filepath.Join(a.Home, file))
		}
	}
	return paths
}

// Choices lists the agents that a flag accepts.
const Choices = "claude, codex, gemini, cursor, copilot or opencode"

func (n *Name) String() string { return string(*n) }

// Type names the flag's value in the help.
func (n *Name) Type() string { return "AGENT" }

// Set accepts an agent that has hooks, by its name, its title or a program's name.
func (n *Name) Set(typed string) error {
	fold := strings.NewReplacer(" ", "", "-", "", "_", "")
	same := func(name string) bool { return strings.EqualFold(fold.Replace(name), fold.Replace(typed)) }
	for _, a := range Hookable() {
		if same(a.Title) || slices.ContainsFunc(a.Programs, same) || a.Name == Copilot && same("VS Code") {
			*n = a.Name
			return nil
		}
	}
	return fmt.Errorf("%q is not %s", typed, Choices)
}

// under returns a path in the folder that variable names, or else in fallback under the home folder.
func under(variable, fallback, path string) string {
	return filepath.Join(config.Home(variable, fallback), path)
}
