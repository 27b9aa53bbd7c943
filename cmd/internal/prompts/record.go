// Package prompts ties history to what an agent was asked: it records the moments of a session,
// and finds each prompt's events again.
package prompts

import (
	"errors"
	"path/filepath"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/calls"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

// Moment is a point in an agent's session. Its files are absolute.
type Moment = calls.Moment

// Cover is how well a project is protected.
type Cover int

const (
	Bare         Cover = iota
	Partial            // by a checkpoint that lacks some files, or is still being finished
	Checkpointed       // by a complete one
	Mounted
)

// Record notes m in the project dir: a mount labels the changes to come, and elsewhere a checkpoint
// takes those that have been made. On a mount, the caller must be the agent's hook.
func Record(dir string, m Moment) (Cover, error) {
	if m.Kind == agent.Prompt {
		// A file that cannot be read may be the one that says no.
		if settings, err := config.LoadUser(); err != nil || !settings.History.Prompts {
			m.Prompt = ""
		}
	}
	m.Files = within(dir, m.Files)
	switch err := project.NoteMoment(dir, m); {
	case err == nil:
		return Mounted, nil
	case !errors.Is(err, project.ErrNotMounted):
		return Bare, err
	}
	return checkpoint(dir, m)
}

// within returns files as history names them. One outside dir stays in the list, and matches nothing.
func within(dir string, files []string) []string {
	var relative []string
	for _, file := range files {
		// A tool may write through a link or replace it.
		for _, name := range []string{filepath.Join(proc.Physical(filepath.Dir(file)), filepath.Base(file)), proc.Physical(file)} {
			if inside, err := filepath.Rel(dir, name); err == nil {
				name = inside
			}
			relative = append(relative, filepath.ToSlash(name))
		}
	}
	return relative
}
