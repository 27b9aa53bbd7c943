package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/health"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func runStatusAll(a *app, settings config.User, asJSON bool) error {
	projects := health.Projects(settings)
	if asJSON {
		for _, project := range projects {
			writeJSON(a.stdout, viewOf(project, settings).asJSON())
		}
		return nil
	}
	if len(projects) == 0 {
		fmt.Fprintln(a.stdout, "No project has been protected yet.")
	} else {
		table(a.stdout, func(out io.Writer) { listProjects(out, projects) })
	}
	fmt.Fprintln(a.stdout)
	table(a.stdout, func(out io.Writer) {
		tellHooks(out, health.HooksOf(""), false)
		tellProblems(out, "")
		for _, each := range projects {
			if each.Err != nil {
				fmt.Fprintf(out, "Warning:\t%s\n", text.EscapeLines(each.Err.Error()))
			} else if warning := each.Losses.Warning(project.KeepfsFor(each.Dir)); warning != "" {
				fmt.Fprintf(out, "Warning:\t%s\n", warning)
			}
		}
	})
	return nil
}

func listProjects(out io.Writer, projects []health.Project) {
	fmt.Fprintln(out, "PROJECT\tPROTECTED\tSIZE\tLOST")
	for _, p := range projects {
		protected, lost := "NO", "none"
		if p.Losses.Open > 0 {
			lost = text.Count(p.Losses.Open, "file")
		}
		switch {
		case p.Err != nil:
			fmt.Fprintf(out, "%s\tnot known: see below\n", text.Escape(p.Dir))
			continue
		case p.Protection == health.Mount:
			protected = "mounted"
		case p.Away:
			fmt.Fprintf(out, "%s\tits disk is not connected\n", text.Escape(p.Dir))
			continue
		case p.Gone && p.Retired:
			protected, lost = "only earlier versions", "not known"
		case p.Gone && p.Worktree:
			protected = "its folder is gone"
		case p.Gone:
			protected, lost = "its folder is gone", "all of it"
		case project.IsOutside(p.Dir):
			protected = "only what calls name"
		case p.Protection == health.Checkpoints:
			protected = "checkpoint of " + text.When(p.Checkpoint, time.Now())
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", text.Escape(p.Dir), protected, text.Size(p.Overview.Stored+p.CopySize), lost)
	}
}
