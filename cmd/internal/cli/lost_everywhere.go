package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// outsideProjects reports whether the folder to start from is in no project, protected or not.
func (a *app) outsideProjects() bool {
	start, err := a.workDir()
	_, protected := project.Find(start)
	_, inOne := project.Of(start)
	return err == nil && !protected && !inOne && len(project.Replaced(start)) == 0
}

// lostEverywhere lists the losses of each of projects.
func lostEverywhere(a *app, options *lostOptions, projects []project.Project) error {
	var failed error
	silent := true
	for _, each := range projects {
		if each.Away {
			fmt.Fprintf(a.stderr, "%s is left out: its disk is not connected.\n", text.Quote(each.Dir))
			continue
		}
		if each.Gone && each.Retired { // without its folder, every file would pass for deleted
			fmt.Fprintf(a.stderr, "An encrypted project's earlier versions are left out. To list them: %s restore --list\n", project.KeepfsFor(each.Dir))
			continue
		}
		var out bytes.Buffer
		err := project.With(project.Open, each.Dir, func(client *project.Client) error { return a.listBriefly(&out, client, options) })
		if err != nil && !errors.Is(err, journal.ErrNoArchive) {
			failed = errors.Join(failed, err)
		}
		if out.Len() > 0 && !options.json {
			if silent {
				fmt.Fprintln(a.stdout, "This folder is in no project, so these are the losses of every project.")
			}
			fmt.Fprintln(a.stdout)
			if !project.IsOutside(each.Dir) { // its list says so itself
				sayWhere(a.stdout, each.Dir)
			}
			silent = false
		}
		if _, err := out.WriteTo(a.stdout); err != nil {
			return err
		}
	}
	if silent && !options.json && failed == nil {
		fmt.Fprintf(a.stdout, "This folder is in no project, so keepfs has kept at most what an agent's calls named. No project has open losses %s.\n", options.when())
	}
	return inPart(failed)
}

// listBriefly lists a project's losses, and nothing if it has none.
func (a *app) listBriefly(out *bytes.Buffer, client *project.Client, options *lostOptions) error {
	defer a.warnIfBehind(client)
	if options.json || options.all {
		return a.tellLost(client, out, options, losses.Query{Since: lostSince(options.since)})
	}
	whole, err := losses.ReadLosses(client, losses.Query{Since: options.since.Time})
	if err != nil {
		return err
	}
	since, keepfs := lostSince(options.since), project.KeepfsFor(client.Dir)
	if account := whole.Since(since); len(account.Losses()) > 0 {
		a.listLosses(out, client, account, options, journal.Scope{})
		sayWhatNext(out, keepfs, true)
	}
	sayOlder(out, whole, since, keepfs)
	return nil
}
