package history

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Judgement is what package losses says of the newest part of history. Of the rest it says nothing.
type Judgement struct {
	// Losses are newest first.
	Losses []losses.Loss

	versions map[uint64]*losses.Version // by entry
	highest  map[uint64]losses.Worth    // by event
	open     map[uint64]int             // files, by event
}

// mostJudged is how many entries can be judged while someone waits for a list.
const mostJudged = 50_000

// Judge judges what was destroyed from a time on, or as much of it as can be judged at once.
func Judge(client *project.Client, since time.Time) (Judgement, error) {
	newest, err := client.Events(journal.EventQuery{Routine: true, Limit: 1})
	if err != nil || len(newest.Events) == 0 {
		return Judgement{}, err
	}
	if last := newest.Events[0].Tally.Last; last > mostJudged {
		// An event is judged whole or not at all.
		edge, err := client.Entries(journal.Query{First: last - mostJudged, Limit: 1})
		if err != nil || len(edge) == 0 {
			return Judgement{}, err
		}
		if edge[0].Time.After(since) && edge[0].ID < last-mostJudged/2 {
			cut, err := client.Event(edge[0].Event)
			if err != nil || cut.ID == newest.Events[0].ID {
				return Judgement{}, err
			}
			since = cut.End.Add(time.Nanosecond)
		}
	}
	account, err := losses.ReadLosses(client, losses.Query{Since: since})
	if err != nil {
		return Judgement{}, err
	}
	j := Judgement{account.Losses(), map[uint64]*losses.Version{}, map[uint64]losses.Worth{}, map[uint64]int{}}
	for _, v := range account.Versions {
		j.versions[v.ID] = v
		if !v.By.Time.Before(since) && (!v.IsDir() || !v.Routine()) {
			j.highest[v.Event] = max(j.highest[v.Event], v.Worth)
		}
	}
	for _, loss := range j.Losses {
		files := map[string]bool{}
		for _, v := range loss.Open {
			files[v.Home()] = true
		}
		j.open[loss.Event.ID] = len(files)
	}
	return j, nil
}

// Trivial reports whether all that event did was to destroy noise and generated files.
func (j *Judgement) Trivial(event *journal.Event) bool {
	highest, judged := j.highest[event.ID]
	counts := &event.Tally.Real
	return judged && highest <= losses.Generated && counts.Renamed+counts.Chmodded+event.Tally.Unkept == 0 && !event.Recovery && !event.Pinned
}

// Notable leaves out the events that are trivial or only git's bookkeeping, unless all are.
func (j *Judgement) Notable(events []journal.Event) []journal.Event {
	notable := slices.DeleteFunc(slices.Clone(events), func(event journal.Event) bool {
		places := event.Tally.Places
		return j.Trivial(&event) || len(places) == 1 && places[0].Name == ".git/" && j.Lost(event) == 0
	})
	if len(notable) == 0 {
		return events
	}
	return notable
}

// Lost returns how many files events lost that are not back.
func (j *Judgement) Lost(events ...journal.Event) (files int) {
	for i := range events {
		files += j.open[events[i].ID]
	}
	return files
}

// Badge says, after a space and in brackets, what events lost, or nothing.
func (j *Judgement) Badge(events ...journal.Event) string {
	if files := j.Lost(events...); files > 0 {
		return " [" + text.Count(files, "file") + " lost]"
	}
	return ""
}

// Version returns the judgement of what an entry destroyed, or nil if there is none.
func (j *Judgement) Version(entry uint64) *losses.Version { return j.versions[entry] }

// Rank is an entry's place in a list.
type Rank int

const (
	OpenLoss Rank = iota
	Ordinary
	MachineMade // noise, generated, or git's
)

// Rank returns e's rank. An entry that has not been judged goes by its name.
func (j *Judgement) Rank(e *journal.Entry) Rank {
	var byName class.Tree
	switch v := j.versions[e.ID]; {
	case v != nil && v.Open():
		return OpenLoss
	case v != nil && v.Worth <= losses.Generated, class.Generated(e.Path), byName.Git(e.Path).Part != class.None:
		return MachineMade
	}
	return Ordinary
}
