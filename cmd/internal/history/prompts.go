package history

import (
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/journal"
)

// Prompts returns, newest first, the prompts within q's times and limit, and whether the limit left
// some out. If focus names paths, they are those that changed one.
func Prompts(client *project.Client, focus Focus, q journal.EventQuery) (list []session.Prompt, more bool, err error) {
	marks, err := session.Prompts(client)
	if err != nil {
		return nil, false, err
	}
	marks = slices.DeleteFunc(marks, func(m journal.Mark) bool { return m.Time.Before(q.Since) || !q.Until.IsZero() && m.Time.After(q.Until) })
	if !focus.Whole() {
		changes, err := Of(client, focus, journal.EventQuery{Since: q.Since})
		if err != nil {
			return nil, false, err
		}
		behind := map[uint64]bool{}
		for i := range changes {
			behind[changes[i].Event.Prompt] = true
		}
		marks = slices.DeleteFunc(marks, func(m journal.Mark) bool { return !behind[m.ID] })
	}
	if q.Limit > 0 && len(marks) > q.Limit {
		marks, more = marks[:q.Limit], true
	}
	list, err = session.WithEvents(client, marks)
	return list, more, err
}

// Touching returns the numbers of the events that Of finds.
func Touching(client *project.Client, focus Focus, q journal.EventQuery) (map[uint64]bool, error) {
	changes, err := Of(client, focus, q)
	events := map[uint64]bool{}
	for i := range changes {
		events[changes[i].Event.ID] = true
	}
	return events, err
}
