package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// undoPrompt takes a prompt back in every project that it changed.
func undoPrompt(r recovery, options *undoOptions) (err error) {
	others := projectsBesides(r.client)
	defer func() { err = errors.Join(err, others.open.Close()) }()
	elsewhere := session.Others(others.logsOf)
	if len(options.paths) > 0 { // they are all in this project
		elsewhere = nil
	}
	prompt, err := session.FindPrompt(r.client, options.prompt, elsewhere)
	if err != nil {
		return err
	}
	var parts []undoPart
	argument := fmt.Sprint("--prompt ", prompt.ID)
	if len(prompt.Events) > 0 {
		parts = append(parts, undoPart{recovery: r, events: prompt.Events, argument: argument})
	}
	var rest []session.Part
	for _, other := range prompt.Elsewhere {
		part := undoPart{recovery: r, events: other.Events, argument: fmt.Sprint("--prompt ", other.ID)}
		part.client = others.open[other.Dir]
		if slices.ContainsFunc(parts, part.overlaps) {
			rest = append(rest, other)
		} else {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return errors.Join(fmt.Errorf("%s changed no files. '%s log --prompts' lists the others", prompt, r.keepfs()), others.shortfall())
	}
	r.sayf("Taking back %s.", prompt)
	err = undoAll(parts, options, len(prompt.Elsewhere) > 0)
	for _, other := range rest {
		r.sayf("The prompt is also recorded in %s. To see what it did there: %s log --prompt %d", text.Quote(other.Dir), project.KeepfsFor(other.Dir), other.ID)
	}
	return errors.Join(err, others.shortfall())
}

// overlaps reports whether the checkpoints of both parts have some of the same files, as those of
// a repository inside another do. Each would then undo what the other has just undone.
func (part undoPart) overlaps(other undoPart) bool {
	covers := func(outer, inner *project.Client) bool {
		return proc.Within(inner.Dir, outer.Dir) && !inner.Mounted() && !project.IsOutside(outer.Dir)
	}
	return covers(part.client, other.client) || covers(other.client, part.client)
}

// otherProjects opens those that a prompt's session also worked in.
type otherProjects struct {
	here   string
	open   losses.Projects
	missed map[string]error
}

func projectsBesides(client *project.Client) otherProjects {
	return otherProjects{here: client.Dir, open: losses.Projects{}, missed: map[string]error{}}
}

func (o otherProjects) logsOf(prompt journal.Mark) map[string]session.Log {
	dirs := session.ProjectsOf(prompt)
	gone := func(dir string) bool { return !proc.Exists(dir) }
	if !slices.Contains(dirs, o.here) || slices.ContainsFunc(dirs, gone) { // its notes are gone, or a project has moved
		for _, dir := range project.Known() {
			if dir != o.here && (o.open[dir] != nil || hasTurn(dir, prompt.Turn)) {
				dirs = append(dirs, dir)
			}
		}
	}
	logs := map[string]session.Log{}
	for _, dir := range dirs {
		if dir == o.here || o.missed[dir] != nil {
			continue
		}
		if client, err := o.open.Get(dir); err != nil {
			o.missed[dir] = err
		} else if client != nil {
			logs[dir] = client
		}
	}
	return logs
}

func hasTurn(dir, turn string) bool {
	return hasMark(dir, func(m journal.Mark) bool { return m.Turn == turn })
}

func hasMark(dir string, fits func(journal.Mark) bool) bool {
	marks, _ := marksOf(dir)
	return slices.ContainsFunc(marks, fits)
}

func (o otherProjects) shortfall() (all error) {
	for dir, err := range o.missed {
		all = errors.Join(all, fmt.Errorf("the session also worked in %s, where nothing was taken back: %w", text.Quote(dir), err))
	}
	return inPart(all)
}
