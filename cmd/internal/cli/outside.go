package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// This file leads commands to what is kept outside any project.

// lastChange returns when the project dir last recorded anything at or under the path that arg
// names. That is zero if it has not.
func (a *app) lastChange(dir, arg string) time.Time {
	client, err := project.Open(dir)
	if err != nil {
		return time.Time{}
	}
	defer func() { _ = client.Close() }() // it has only been read
	scope, err := a.scope(client, []string{arg})
	if err != nil {
		return time.Time{}
	}
	entries, _ := client.Entries(journal.Query{Scope: scope}) // the command itself says what is wrong
	if len(entries) == 0 {
		return time.Time{}
	}
	return entries[len(entries)-1].Time
}

// outsideFor returns the project outside all others, if that has the latest word on path. rival is
// the ordinary project that has path's history, or "".
func (a *app) outsideFor(path, rival string) (string, bool) {
	outside := project.OutsideOf(path)
	if !slices.Contains(project.Outsides(), outside) {
		return "", false
	}
	last := a.lastChange(outside, path)
	return outside, !last.IsZero() && (rival == "" || last.After(a.lastChange(rival, path)))
}

// historyDir is projectDir. In a folder that is in no project, such as the home folder, it is the
// project outside all others, if a session has worked there.
func (a *app) historyDir(paths ...string) (string, error) {
	dir, err := a.projectDir(paths...)
	start, _ := a.workDir()
	if err == nil || start == "" || len(project.GoneBelow(start)) > 0 {
		return dir, err
	}
	if outside, found := a.outsideFor(start, ""); found || outside != "" && project.Refuse(start) != nil && hasPrompts(outside) {
		return outside, nil
	}
	return "", err
}

func hasPrompts(dir string) bool {
	return hasMark(dir, func(m journal.Mark) bool { return m.Name == "" })
}

// beyond runs use on what concerns client's project outside it, if anything does.
func beyond(client *project.Client, use func(losses.Beyond) error) error {
	projects := losses.Projects{client.Dir: client}
	found, err := projects.Beyond(client.Dir)
	for _, b := range found {
		err = errors.Join(err, use(b))
	}
	delete(projects, client.Dir)
	return errors.Join(err, projects.Close())
}

// lossesBeyond is beyond, if there are losses from since on.
func lossesBeyond(client *project.Client, since time.Time, use func(losses.Beyond) error) error {
	return beyond(client, func(b losses.Beyond) error {
		account, err := losses.ReadLosses(b.Client, losses.Query{Events: b.Events(), Since: since})
		if err != nil || len(account.Losses()) == 0 {
			return err
		}
		return use(b)
	})
}

// eventsBeyond lists the project's events outside it.
func (l logger) eventsBeyond() error {
	return beyond(l.client, func(b losses.Beyond) error {
		query := l.query()
		query.Limit = 0
		timeline, err := history.Events(b.Client, query)
		own := b.Events()
		events := slices.DeleteFunc(timeline.Events, func(event journal.Event) bool { return !slices.Contains(own, event.ID) })
		events, _ = newest(events, l.options.limit)
		if err != nil || len(events) == 0 {
			return err
		}
		return l.listElsewhere(b.Client, events)
	})
}

// listElsewhere lists events of another project, whose numbers are its own.
func (l logger) listElsewhere(client *project.Client, events []journal.Event) error {
	l.client, l.focus.Scope = client, journal.Scope{}
	l.sayf("\nAlso %s, where the numbers are those of '%s log':", project.Where(client.Dir), project.KeepfsFor(client.Dir))
	if l.options.wanted() {
		return l.eventPatches(events)
	}
	judgement, err := history.Judge(client, events[len(events)-1].Time)
	if err == nil {
		l.listEvents(events, effects(events, &judgement))
	}
	return err
}

// pruneDirs returns the projects in which paths are to be pruned. A secret may be kept both in a
// project and outside any.
func (a *app) pruneDirs(paths []string) ([]string, error) {
	dir, err := a.projectDir(paths...)
	if err != nil || len(paths) == 0 {
		return []string{dir}, err
	}
	path, err := a.absolute(paths[0])
	if err != nil {
		return nil, err
	}
	dirs := []string{dir}
	ordinary, _ := project.Find(proc.Physical(path))
	for _, other := range []string{ordinary, project.OutsideOf(path)} {
		if other != "" && !slices.Contains(dirs, other) && !a.lastChange(other, path).IsZero() {
			dirs = append(dirs, other)
		}
	}
	return dirs, nil
}

// sayWhere heads what a command does in one of several projects.
func sayWhere(out io.Writer, dir string) {
	where := project.Where(dir)
	fmt.Fprintf(out, "%c%s:\n", where[0]-'a'+'A', where[1:])
}

// rooted makes names absolute, if they are outside any project.
func (r recovery) rooted(names []string) []string {
	for i := 0; i < len(names) && project.IsOutside(r.client.Dir); i++ {
		names[i] = filepath.ToSlash(r.client.Dir) + names[i]
	}
	return names
}
