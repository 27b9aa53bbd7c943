package health

import (
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Hooks is what one agent's settings promise, and what has been seen of it.
type Hooks struct {
	Agent agent.Agent
	Level install.Level
	// Fault is why the hooks cannot work, in words that are safe to print.
	Fault string
	// Last is when the agent last called a hook, and LastHere when it did so for this project. Either may be zero.
	Last, LastHere time.Time
}

// HooksOf describes each agent that the user has. The project may be "".
func HooksOf(project string) []Hooks {
	recent := session.Recent()
	var all []Hooks
	for _, a := range agent.Hookable() {
		h := Hooks{Agent: a}
		h.readSettings(project)
		for _, each := range slices.Backward(recent) {
			if each.Agent != a.Name {
				continue
			}
			h.Last = each.Time
			if project != "" && slices.ContainsFunc(each.Folders, func(dir string) bool { return proc.Within(dir, project) }) {
				h.LastHere = each.Time
			}
		}
		if h.Level != install.Off || h.Fault != "" || a.Present() {
			all = append(all, h)
		}
	}
	return all
}

func (h *Hooks) readSettings(project string) {
	targets := []install.Target{install.User(h.Agent)}
	if project != "" {
		targets = append(targets, install.Project(h.Agent, project)...)
	}
	for _, target := range targets {
		found, err := target.Installed()
		h.Level = max(h.Level, found.Level)
		_, missing := exec.LookPath(found.Program)
		switch {
		case err != nil:
			h.Fault = text.Escape(err.Error())
		case found.OffBy != "":
			h.Fault = fmt.Sprintf("%q in %s turns them off", found.OffBy, text.Quote(found.Path))
		case found.Level != install.Off && missing != nil:
			h.Fault = fmt.Sprintf("%s calls %s, which is gone. Install the hooks again", text.Quote(found.Path), text.Quote(found.Program))
		}
	}
}
