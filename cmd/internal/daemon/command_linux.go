package daemon

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/journal"
)

// Command names the outermost process of the thread's group that is not just hosting commands.
func (all *callers) Command(tid uint32) journal.Event {
	lineage := proc.Lineage(int(tid))
	if len(lineage) == 0 {
		return journal.Event{Command: "(unknown command)"}
	}
	args := make([][]string, len(lineage))
	for i, p := range lineage {
		args[i] = p.Args()
	}
	top := 0
	for top+1 < len(lineage) && lineage[top+1].Group == lineage[0].Group && !hosts(lineage[top+1], args[top+1]) {
		if script := args[top][len(args[top])-1]; unwrapEval(script) != script {
			break // in its sandbox, the shells further out have it quoted again
		}
		top++
	}
	event := journal.Event{Command: commandLine(args[top]), Program: commandLine(args[0])}
	if !hosts(lineage[top], args[top]) && !isEditor(programOf(args[top])) && !isEditor(programOf(args[0])) {
		event.Launch = int64(lineage[top].PID)
	}
	if all.agent(lineage[0].PID) != nil {
		event.Program = "" // the call says more than the agent's command line
	}
	for _, above := range args[top:] {
		event.Starter = agentOf(above)
		if event.Starter != "" {
			return event
		}
	}
	for _, above := range slices.Concat(args[top+1:], args[top:top+1]) {
		if name := programOf(above); isShell(name) {
			event.Starter = name
			break
		}
	}
	return event
}

func programOf(args []string) string { return strings.TrimPrefix(path.Base(args[0]), "-") }

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "fish", "ksh", "nu", "pwsh"}, name)
}

// isEditor reports whether a program writes what somebody types, which running it again would not make again.
func isEditor(name string) bool {
	name, _, _ = strings.Cut(name, ".") // as in vim.basic
	return slices.Contains([]string{
		"vi", "vim", "nvim", "gvim", "nano", "pico", "micro", "emacs", "hx", "kak", "ed", "joe", "mcedit",
		"code", "codium", "cursor", "zed", "subl", "sublime_text", "gedit", "gnome-text-editor", "kate", "mousepad", "soffice", "gimp",
	}, name)
}

// hosts reports whether p only runs other commands: an agent, a shell at its prompt, or a sandbox.
func hosts(p proc.Process, args []string) bool {
	name := programOf(args)
	self, _ := os.Executable()
	keepfs := name == path.Base(self) || args[0] == "/proc/self/exe"
	geminisWrapper := isShell(name) && strings.HasPrefix(args[len(args)-1], "shopt -u promptvars")
	return p.PID == 1 || keepfs || atPrompt(args) || geminisWrapper || isSandbox(name) || agentOf(args) != ""
}

func atPrompt(args []string) bool {
	return isShell(programOf(args)) && !slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}

func isSandbox(name string) bool { return name == "bwrap" || name == "codex-linux-sandbox" }

func roleOf(lineage []proc.Process) fs.Role {
	if len(lineage) == 0 {
		return fs.Ordinary
	}
	switch args := lineage[0].Args(); {
	case isSandbox(programOf(args)) || agentOf(args) != "":
		return fs.Host
	case tidiesGit(lineage):
		return fs.TidyingGit
	}
	return fs.Ordinary
}

// agentOf returns the name of the coding agent that args run, or "".
func agentOf(args []string) string {
	started, _ := agent.Started(args)
	return string(started.Name)
}

// commandLine returns args as a person would have typed them: a shell's script without the shell.
func commandLine(args []string) string {
	last := len(args) - 1
	if flags := args[1:max(last, 1)]; isShell(programOf(args)) && len(flags) > 0 &&
		slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(flag, "c") && !strings.HasPrefix(flag, "--") }) &&
		!slices.ContainsFunc(flags, func(flag string) bool { return !strings.HasPrefix(flag, "-") }) {
		return unwrapEval(strings.TrimSpace(args[last]))
	}
	return text.Words(args)
}

// unwrapEval takes a command out of the script that Claude Code runs it in:
// source SNAPSHOT && eval 'COMMAND' < /dev/null && pwd -P >| FILE.
func unwrapEval(script string) string {
	_, rest, wrapped := strings.Cut(script, "&& eval '")
	rest, _, ends := strings.Cut(rest, "&& pwd -P >")
	if end := strings.LastIndexByte(rest, '\''); wrapped && ends && end >= 0 {
		return strings.NewReplacer(`'"'"'`, "'", `'\''`, "'").Replace(rest[:end])
	}
	return script
}

// tidiesGit reports whether a process is git, or git's own child, at work that loses nobody's data.
func tidiesGit(lineage []proc.Process) bool {
	for _, p := range lineage {
		args := p.Args()
		if name := programOf(args); name != "git" && !strings.HasPrefix(name, "git-") {
			return false
		}
		for i := 1; i < len(args); i++ {
			if slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree"}, args[i]) {
				i++
			} else if !strings.HasPrefix(args[i], "-") {
				if slices.Contains([]string{"status", "diff", "add", "commit", "fetch", "push", "gc", "maintenance",
					"repack", "pack-refs", "prune-packed", "commit-graph", "update-server-info"}, args[i]) {
					return true
				}
				break
			}
		}
	}
	return false
}
