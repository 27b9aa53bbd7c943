package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/restore"
)

func runUndoRun(a *app, options *undoOptions) (err error) {
	projects := losses.Projects{}
	defer func() { err = errors.Join(err, projects.Close()) }()
	dir, err := a.recoveryDir()
	if len(options.paths) > 0 {
		dir, err = a.projectDir(options.paths...)
	}
	if err != nil {
		return err
	}
	here, _ := a.workDir() // if it is gone, the whole project is meant
	own := git.OwnPart(dir, cmp.Or(here, dir))
	run, err := projects.LastRunIn(dir, own)
	if errors.Is(err, restore.ErrNothing) {
		return fmt.Errorf("no 'keepfs run' has changed anything in %s. '%s log' lists other commands", text.Quote(own), project.KeepfsFor(dir))
	} else if err != nil {
		return err
	}
	var parts []undoPart
	for _, part := range run.Parts {
		if len(options.paths) > 0 && part.Client.Dir != dir {
			continue
		}
		parts = append(parts, undoPart{recovery: recovery{a, &options.recoveryOptions, part.Client}, events: part.Events, argument: "--run", goal: part.Mend})
	}
	if len(parts) == 0 {
		return fmt.Errorf("the last run changed nothing in %s, only in its other folders", text.Quote(dir))
	}
	parts[0].sayf("The run of %s: %s", text.When(run.Time, time.Now()), text.Shorten(text.Escape(run.CommandLine()), 70))
	err = undoAll(parts, options, len(run.Folders) > 1)
	if len(options.paths) == 0 {
		err = errors.Join(err, inPart(run.Missed))
	}
	return err
}
