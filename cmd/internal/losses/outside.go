package losses

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// holdsToolState reports whether the project dir is a tool's folder, or keeps the logins of tools.
// A run has only its losses taken back there, since the rest is the tools' own work.
func holdsToolState(dir string) bool { return toolstate.Kept(dir) || project.IsOutside(dir) }

// noteToolState adds the facts about those versions of the project dir that are a tool's own files.
func noteToolState(dir string, versions []*Version) {
	if !holdsToolState(dir) {
		return
	}
	place := toolstate.Placer()
	for _, v := range versions {
		if name, found := place(filepath.Join(dir, v.Home())); found {
			v.facts.toolState, v.facts.noise = toolstate.Rewrites(name), v.facts.noise || toolstate.Routine(name)
		}
	}
}

// Beyond is what happened outside any project, or in another, as far as it concerns one project.
type Beyond struct {
	Client *project.Client
	// Prompted are the events of that project's prompts, and Run those of its runs. Unowned are
	// nobody's, such as an agent's housekeeping.
	Prompted, Run, Unowned []uint64
}

// Events returns all of b's.
func (b Beyond) Events() []uint64 { return slices.Concat(b.Prompted, b.Run, b.Unowned) }

// Beyond returns what concerns the project dir outside any project, and what its prompts did in others.
func (p Projects) Beyond(dir string) (found []Beyond, err error) {
	if project.IsOutside(dir) {
		return nil, nil
	}
	for _, other := range slices.Concat(session.ReachedFrom(dir), project.Outsides()) {
		client, err := p.Get(other)
		if err != nil && project.IsOutside(other) { // another project may have moved since, or be on a disk that is away
			return nil, err
		} else if client == nil {
			continue
		}
		list, err := client.Events(journal.EventQuery{Routine: true})
		if err != nil {
			return nil, err
		} else if len(list.Events) == 0 {
			continue
		}
		b := Beyond{Client: client}
		if err := p.sortOut(&b, dir, list.Events); err != nil {
			return nil, err
		}
		if len(b.Events()) > 0 {
			found = append(found, b)
		}
	}
	return found, nil
}

// sortOut gives b those of its client's events that concern the project dir.
func (p Projects) sortOut(b *Beyond, dir string, events []journal.Event) error {
	runs, err := p.runsOver(dir)
	var own, there []journal.Mark
	if err == nil && p[dir] != nil {
		own, err = p[dir].Marks()
	}
	if err == nil {
		there, err = b.Client.Marks()
	}
	turns, prompts := map[string]bool{}, map[uint64]bool{}
	for _, mark := range own {
		turns[mark.Session+" "+mark.Turn] = mark.Name == ""
	}
	for _, mark := range there {
		prompts[mark.ID] = turns[mark.Session+" "+mark.Turn]
	}
	for _, event := range events {
		switch {
		case event.Recovery:
		case prompts[event.Prompt]:
			b.Prompted = append(b.Prompted, event.ID)
		case !project.IsOutside(b.Client.Dir):
		case slices.ContainsFunc(runs, func(run journal.Run) bool { return run.ID == event.Run }):
			b.Run = append(b.Run, event.ID)
		case event.Prompt == 0 && event.Run == "":
			b.Unowned = append(b.Unowned, event.ID)
		}
	}
	return err
}

// places returns where a recovery without arguments looks. Of what is nobody's, it is after losses only.
func (b Beyond) places() (places []Place, err error) {
	if len(b.Prompted) > 0 {
		places = append(places, Place{Client: b.Client, Query: Query{Events: b.Prompted}})
	}
	if len(b.Unowned) == 0 {
		return places, nil
	}
	account, err := ReadLosses(b.Client, Query{Events: b.Unowned})
	if err != nil {
		return nil, err
	}
	unowned := Place{Client: b.Client, lastResort: true}
	for _, loss := range account.Losses() {
		unowned.Query.Events = append(unowned.Query.Events, loss.Event.ID)
	}
	if len(unowned.Query.Events) > 0 {
		places = append(places, unowned)
	}
	return places, nil
}

// Unnamed returns the files that checkpoints have given to tool calls among events only because they
// changed while one ran. The user may have saved them meanwhile.
func Unnamed(client *project.Client, events []journal.Event) (files []string, err error) {
	var tree class.Tree
	for i := range events {
		event := &events[i]
		if !event.Checkpoint || event.Prompt == 0 || event.FileTool {
			continue
		}
		entries, err := client.Entries(journal.Query{Event: event.ID})
		if err != nil {
			return nil, err
		}
		words := wordsOf(event)
		for j := range entries {
			e := &entries[j]
			isWork := !e.IsDir() && !e.Has(journal.Cache|journal.Housekeeping|journal.Touch) && tree.Git(e.Path).Part == class.None
			if isWork && !mentions(words, e.Path) && (e.From == "" || !mentions(words, e.From)) {
				files = append(files, e.Path)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// mentions reports whether one of words ends in the name of file or of a folder above it, or in a pattern for that.
func mentions(words []string, file string) bool {
	for ; file != "."; file = path.Dir(file) {
		fits := func(word string) bool { matched, _ := path.Match(path.Base(word), path.Base(file)); return matched }
		if names(words, file) || slices.ContainsFunc(words, fits) {
			return true
		}
	}
	return false
}
