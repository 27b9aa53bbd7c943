package browse

import (
	"errors"
	"maps"
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// way is how far a recovery goes.
type way int

const (
	fitting     way = iota // onlyMissing where nothing but deletions is marked, else asBefore
	onlyMissing            // as `keepfs undelete`
	asBefore               // as `keepfs undo` for whole events, and `keepfs restore --id` for files
)

// request is a recovery that the user has asked for.
type request struct {
	marks     marks
	way       way
	transient bool
}

// resolve returns the goal of r and its events, oldest first, and settles r's way.
func (r *request) resolve(project *restore.Project) (*restore.Goal, []journal.Event, error) {
	ids := slices.Sorted(maps.Keys(r.marks))
	list, err := project.Events(journal.EventQuery{IDs: ids})
	if err != nil {
		return nil, nil, err
	}
	if len(list.Events) < len(ids) {
		return nil, nil, errors.New("that event has been pruned meanwhile")
	}
	var goal *restore.Goal
	if r.marks.wholeEvents() {
		goal, err = r.eventsGoal(project, list.Events)
	} else {
		goal, err = r.filesGoal(project, list.Events)
	}
	return goal, list.Events, err
}

func (r *request) settle(onlyDeletions bool) {
	if r.way == fitting {
		r.way = asBefore
		if onlyDeletions {
			r.way = onlyMissing
		}
	}
}

func (r *request) eventsGoal(project *restore.Project, events []journal.Event) (*restore.Goal, error) {
	r.settle(!slices.ContainsFunc(events, func(event journal.Event) bool {
		all := event.Tally.All
		return event.Recovery || all.Deleted+all.Folders == 0 || all.Overwritten+all.Renamed+all.Chmodded+all.Created+all.Appended > 0
	}))
	if r.way == asBefore {
		return project.Undo(events)
	}
	if len(events) == 1 {
		if goal, err := project.UndeleteEvent(&events[0], journal.Scope{}); !errors.Is(err, restore.ErrNothing) {
			return goal, err
		}
	}
	return r.filesGoal(project, events)
}

// filesGoal takes each marked path as it was before the oldest of the events in which it is marked.
func (r *request) filesGoal(project *restore.Project, events []journal.Event) (*restore.Goal, error) {
	var versions []restore.Deletion
	taken := map[string]bool{}
	for _, event := range events {
		entries, err := project.Entries(journal.Query{Event: event.ID, Scope: r.marks.scope(event.ID)})
		if err != nil {
			return nil, err
		}
		c := changes{}
		c.add(entries, r.transient)
		for _, mark := range r.marks[event.ID] {
			maps.Copy(c, mark.filter.changes()) // the version that matched, not the event's first
		}
		for _, path := range slices.Sorted(maps.Keys(c)) {
			e := c[path]
			addsToDatabase := e.Has(journal.Append) && restore.HasVersion(e)
			if (e.Destroys() || addsToDatabase) && !taken[path] && r.marks.covers(event.ID, path) {
				taken[path], versions = true, append(versions, restore.Deletion{Path: path, Entry: *e})
			}
		}
	}
	if len(versions) == 0 && !r.marks.wholeEvents() {
		return nil, errors.New("nothing there was deleted or overwritten: to reverse the rest, restore the whole event")
	}
	r.settle(!slices.ContainsFunc(versions, func(version restore.Deletion) bool { return !version.Entry.Deletes() }))
	if r.way == onlyMissing {
		return project.Undelete(versions)
	}
	return project.Versions(versions)
}
