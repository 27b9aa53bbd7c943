package restore

import (
	"errors"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Choice is the event that a command without an event number is taken to mean.
//
// Deprecated: which event is meant is policy, and the caller's.
type Choice struct {
	Event journal.Event
	Goal  *Goal
	// Others are a few other losses of the last hour that have not been recovered.
	Others []journal.Event
	// Rival is never set.
	Rival *journal.Event
}

// ChooseUndo returns the newest event that is left to undo, or ErrNothing.
//
// Deprecated: pick an event from Events, and call [Project.Undo].
func (p *Project) ChooseUndo() (*Choice, error) {
	return p.choose(func(event *journal.Event) (*Goal, error) { return p.Undo([]journal.Event{*event}) })
}

// ChooseUndelete returns the newest event whose deletions are not all back, or ErrNothing.
//
// Deprecated: pick an event from Events, and call [Project.UndeleteEvent].
func (p *Project) ChooseUndelete() (*Choice, error) {
	return p.choose(func(event *journal.Event) (*Goal, error) { return p.UndeleteEvent(event, journal.Scope{}) })
}

// OtherLosses is Choice.Others for a choice of the events with the given numbers.
//
// Deprecated: use Events.
func (p *Project) OtherLosses(chosen map[uint64]bool) ([]journal.Event, error) {
	const few = 3
	events, err := p.unrecovered(time.Now().Add(-time.Hour))
	events = slices.DeleteFunc(events, func(event journal.Event) bool {
		return chosen[event.ID] || event.Tally.Real.Deleted+event.Tally.Real.Overwritten == 0
	})
	return events[:min(len(events), few)], err
}

func (p *Project) choose(goalOf func(*journal.Event) (*Goal, error)) (*Choice, error) {
	events, err := p.unrecovered(time.Time{})
	if err != nil {
		return nil, err
	}
	for _, event := range events {
		goal, err := goalOf(&event)
		var plan *Plan
		if err == nil {
			plan, err = goal.Plan()
		}
		switch {
		case errors.Is(err, ErrNothing):
		case err != nil:
			return nil, err
		case len(plan.Steps)+len(plan.Problems) > 0:
			others, err := p.OtherLosses(map[uint64]bool{event.ID: true})
			return &Choice{Event: event, Goal: goal, Others: others}, err
		}
	}
	return nil, ErrNothing
}

// unrecovered returns, newest first, the events that are not routine, recoveries or recovered.
func (p *Project) unrecovered(since time.Time) ([]journal.Event, error) {
	list, err := p.Events(journal.EventQuery{Since: since})
	return slices.DeleteFunc(list.Events, func(event journal.Event) bool {
		return event.Tally.LastReal == 0 || event.Recovery || p.holds(event.UndoneBy) ||
			p.holds(event.UndeletedBy) && event.Tally.Real.Overwritten+event.Tally.Real.Renamed == 0
	}), err
}
