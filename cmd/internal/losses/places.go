package losses

import (
	"errors"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// Place is a project, with the part of its log that concerns the user.
type Place struct {
	Client *project.Client
	Query  Query

	lastResort bool // it is meant only if no other place has anything to recover
}

// Around returns the project dir, if it has an archive, the other folders of its last run, and what
// concerns it outside any project.
func (p Projects) Around(dir string) ([]Place, error) {
	places, err := p.withLastRun(dir)
	if err != nil || len(places) == 0 {
		return places, err
	}
	beyond, err := p.Beyond(dir)
	for _, b := range beyond {
		more, failed := b.places()
		places, err = append(places, more...), errors.Join(err, failed)
	}
	return places, err
}

func (p Projects) withLastRun(dir string) ([]Place, error) {
	var places []Place
	runs, err := p.runsOver(dir)
	if p[dir] != nil {
		places = append(places, Place{Client: p[dir]})
	}
	if err != nil || !slices.ContainsFunc(runs, func(run journal.Run) bool { return len(run.Folders) > 1 }) {
		return places, err
	}
	run, err := p.LastRun(dir)
	if errors.Is(err, restore.ErrNothing) {
		return places, nil
	} else if err != nil {
		return nil, err
	}
	for _, part := range run.Parts {
		if part.Client != p[dir] {
			places = append(places, Place{Client: part.Client, Query: Query{Run: run.ID, Since: run.Time}})
		}
	}
	return places, nil
}

// Choose returns the newest of the events that chooser finds in places. One command may have made
// an event in several, and then all of those are meant. It fails with restore.ErrNothing.
func Choose(places []Place, chooser Chooser) ([]*Choice, error) {
	var choices []*Choice
	for _, place := range places {
		choose := chooser
		if place.Query.Run != "" && holdsToolState(place.Client.Dir) {
			choose = forLosses
		}
		choice, err := choose(place.Client, place.Query)
		if err == nil {
			choice.lastResort = choice.lastResort || place.lastResort
			choices = append(choices, choice)
		} else if !errors.Is(err, restore.ErrNothing) {
			return nil, err
		}
	}
	if len(choices) == 0 {
		return nil, restore.ErrNothing
	}
	if slices.ContainsFunc(choices, func(c *Choice) bool { return !c.lastResort }) {
		choices = slices.DeleteFunc(choices, func(c *Choice) bool { return c.lastResort })
	}
	newest := slices.MaxFunc(choices, func(a, b *Choice) int { return a.Event.End.Compare(b.Event.End) })
	return slices.DeleteFunc(choices, func(c *Choice) bool {
		return c.Event.Run != newest.Event.Run || c.Event.Command != newest.Event.Command
	}), nil
}

// forLosses is the Chooser for a tool's state folder: all its open losses, and nothing else. Tools
// clear old files out by themselves, so any loss in a project comes first.
func forLosses(client *project.Client, q Query) (*Choice, error) {
	account, err := ReadLosses(client, q)
	if err != nil {
		return nil, err
	}
	mending, err := account.Mend(false)
	if err != nil {
		return nil, err
	} else if mending.Empty() {
		return nil, restore.ErrNothing
	}
	goal, err := mending.Goal(client)
	return &Choice{Client: client, Event: *account.Losses()[0].Event, Goal: goal, lastResort: true}, err
}

// Elsewhere returns the other folders in which the last run over dir has open losses.
func Elsewhere(dir string) (folders []string) {
	runs := project.KnownRuns(dir)
	if len(runs) == 0 {
		return nil
	}
	run, projects := runs[len(runs)-1], Projects{}
	defer func() { _ = projects.Close() }() // they were only read
	for _, other := range run.Folders {
		if other == dir || holdsToolState(other) {
			continue
		}
		client, _ := projects.Get(other) // one that cannot be opened has nothing to offer
		if client == nil {
			continue
		}
		if account, err := ReadLosses(client, Query{Run: run.ID, Since: time.Now().Add(-Recent)}); err == nil && len(account.Losses()) > 0 {
			folders = append(folders, other)
		}
	}
	return folders
}
