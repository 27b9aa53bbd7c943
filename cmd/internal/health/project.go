// Package health finds out how a project is protected, where that protection ends, and what the
// machine lacks. Each caveat is a sentence or two with the way round, and is safe to print.
package health

import (
	"errors"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// Protection is the way in which a project is protected.
type Protection string

const (
	None        Protection = "none"
	Mount       Protection = "mount"
	Checkpoints Protection = "checkpoints"
)

// Project is what is known of one project.
type Project struct {
	project.Project
	Protection Protection
	// Daemon describes a mount's.
	Daemon project.Info
	// Remounts is whether it is to be mounted again after a reboot.
	Remounts bool
	// Exposed lists what the last checkpoint could not take.
	Exposed []project.Exposure
	// Behind is why no checkpoint could be taken just now.
	Behind   error
	Overview journal.Overview
	Losses   losses.Standing
	// Err is why the rest is incomplete.
	Err error
}

// ProjectAt describes the folder dir, which need not be a project yet. Like any look at a project's
// losses, it first takes a checkpoint if the project has them.
func ProjectAt(dir string, settings config.User) Project {
	p := Project{Project: project.Project{Dir: dir}}
	for _, known := range project.Projects() {
		if known.Dir == dir {
			p.Project = known
		}
	}
	p.read(project.Open, settings)
	return p
}

// Projects describes every known project, as of its last checkpoint. It leaves out a removed
// worktree that had nothing which git lacks.
func Projects(settings config.User) []Project {
	var all []Project
	for _, known := range project.Projects() {
		p := Project{Project: known}
		removedWorktree := p.Gone && p.Worktree
		switch {
		case p.Away:
			p.Protection = None
		case removedWorktree: // a checkpoint finds what went with it
			p.read(project.Open, settings)
		default:
			p.read(project.OpenAsIs, settings)
		}
		if allInGit := removedWorktree && p.Err == nil && p.Losses.Open == 0; !allInGit {
			all = append(all, p)
		}
	}
	return all
}

func (p *Project) read(open func(dir string) (*project.Client, error), settings config.User) {
	p.Protection = None
	p.Remounts = install.LoginUnit().Installed() &&
		slices.ContainsFunc(project.Remounts(), func(mount project.Remount) bool { return mount.Dir == p.Dir })
	err := project.With(open, p.Dir, func(client *project.Client) error { return p.ask(client, settings) })
	if !errors.Is(err, journal.ErrNoArchive) {
		p.Err = err
	}
}

func (p *Project) ask(client *project.Client, settings config.User) (err error) {
	if client.Mounted() {
		p.Protection = Mount
		p.Daemon, err = client.Info()
		if err != nil {
			return err
		}
	} else if last, ok := client.Checkpointed(); ok {
		p.Protection, p.Checkpoint, p.Exposed, p.Behind = Checkpoints, last, client.Exposed(), client.Behind
	}
	if p.Overview, err = client.Overview(time.Now()); err == nil {
		p.Overview.Stored, err = client.Usage()
	}
	p.CopySize = client.CopySize()
	if err != nil {
		return err
	}
	p.Losses, err = losses.Count(client, settings.Retention.MaxAge.Duration)
	return err
}

// Dead reports whether the project has a mount whose daemon has died.
func (p *Project) Dead() bool {
	_, dead := errors.AsType[*project.DeadError](p.Err)
	return dead
}
