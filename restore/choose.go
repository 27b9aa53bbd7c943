package restore

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Choice is the event that a command without an event number is taken to mean.
type Choice struct {
	Event journal.Event
	Goal  *Goal
	// Others are the other large losses of the last hour that have not been recovered.
	Others []journal.Event
	// Rival is set if Event is a small edit, and so less likely to be meant than this one.
	Rival *journal.Event
}

// What counts as a large loss, and for how long as a recent one.
const (
	largeFiles = 10
	largeBytes = 1 << 20
	recent     = time.Hour
)

// outstanding returns, newest loss first, the events since the given time that are not routine,
// recoveries or undone.
func (p *Project) outstanding(since time.Time) ([]journal.Event, error) {
	const farEnough = 2000
	query := journal.EventQuery{Since: since}
	if since.IsZero() {
		query.Limit = farEnough
	}
	list, err := p.Events(query)
	var events []journal.Event
	for _, event := range list.Events {
		if !p.holds(event.UndeletedBy) {
			event.UndeletedBy = 0
		}
		lost := event.Tally.Real
		onlyDeleted := lost.Overwritten+lost.Renamed+lost.Chmodded+event.Tally.All.Created == 0
		if event.Tally.LastReal != 0 && !event.Recovery && !p.holds(event.UndoneBy) && (event.UndeletedBy == 0 || event.Partly || !onlyDeleted) {
			events = append(events, event)
		}
	}
	slices.SortStableFunc(events, func(a, b journal.Event) int { return cmp.Compare(b.Tally.LastReal, a.Tally.LastReal) })
	return events, err
}

// holds reports whether recovery is the number of one that has not been undone in turn.
func (p *Project) holds(recovery uint64) bool {
	if recovery == 0 {
		return false
	}
	event, err := p.Event(recovery)
	return err != nil || event.UndoneBy <= recovery || !p.holds(event.UndoneBy)
}

// ChooseUndo returns the newest event that is left to undo, or ErrNothing.
func (p *Project) ChooseUndo() (*Choice, error) {
	events, err := p.outstanding(time.Time{})
	if err != nil {
		return nil, err
	}
	for i, event := range events {
		goal, err := p.Undo(events[i : i+1])
		if err != nil {
			return nil, err
		}
		plan, err := goal.Plan()
		if err != nil {
			return nil, err
		}
		// Once its deletions are back, that it also made files is no reason to stop at an event.
		undoes := func(step Step) bool { return step.Action != Remove || event.UndeletedBy == 0 }
		toldAlready := event.UndeletedBy != 0 && event.Tally.Real.Overwritten+event.Tally.Real.Renamed == 0
		if stuck := len(plan.Problems)+len(plan.Conflicts) > 0; stuck && toldAlready || !stuck && !slices.ContainsFunc(plan.Steps, undoes) {
			continue
		}
		choice := &Choice{Event: event, Goal: goal, Others: p.losses(events, event.ID, large)}
		// Tools that save by deleting and making anew edit too.
		edit := event.Tally.Real
		if files := edit.Deleted + edit.Overwritten + edit.Renamed + edit.Chmodded; files <= 2 && edit.Deleted <= event.Tally.All.Created {
			farMore := func(lost journal.Counts) bool {
				return lost.Deleted+lost.Overwritten >= 5*max(files, 1) || lost.Bytes >= max(10*edit.Bytes, 64<<10)
			}
			if rivals := p.losses(events, event.ID, farMore); len(rivals) > 0 {
				choice.Rival = &rivals[0]
			}
		}
		return choice, nil
	}
	return nil, ErrNothing
}

func large(lost journal.Counts) bool {
	return lost.Deleted+lost.Overwritten >= largeFiles || lost.Bytes >= largeBytes
}

// losses returns a few recent events, but for chosen, whose loss counts and is still not back.
func (p *Project) losses(events []journal.Event, chosen uint64, counts func(journal.Counts) bool) []journal.Event {
	const enough = 3
	var found []journal.Event
	for i, event := range events {
		if event.ID == chosen || time.Since(event.End) > recent || !counts(event.Tally.Real) {
			continue
		}
		if event.Tally.Real.Overwritten == 0 {
			if goal, err := p.UndeleteEvent(&events[i], journal.Scope{}); err == nil && !goal.addsFiles() && len(goal.problems) == 0 {
				continue
			}
		}
		if found = append(found, event); len(found) == enough {
			break
		}
	}
	return found
}

// addsFiles reports whether g has a file that today's tree lacks.
func (g *Goal) addsFiles() bool {
	var adds func(dir *node) bool
	adds = func(dir *node) bool {
		for _, n := range dir.children {
			if n != nil && (n.origin == nil || adds(n)) {
				return true
			}
		}
		return false
	}
	return adds(g.tree.root)
}

// ChooseUndelete returns the newest event whose deletions are not all back, or ErrNothing.
func (p *Project) ChooseUndelete() (*Choice, error) {
	events, err := p.outstanding(time.Time{})
	if err != nil {
		return nil, err
	}
	var rewriter *Choice
	for i, event := range events {
		if lost := event.Tally.Real; lost.Deleted+lost.Folders == 0 || event.UndeletedBy != 0 && !event.Partly {
			continue
		}
		goal, err := p.UndeleteEvent(&events[i], journal.Scope{})
		if errors.Is(err, ErrNothing) {
			continue
		} else if err != nil {
			return nil, err
		}
		choice := &Choice{Event: event, Goal: goal}
		switch {
		case event.UndeletedBy != 0 && !p.unblocked(&event, goal):
		// A build or a checkout that made anew all that it deleted has overwritten, not deleted.
		case !goal.addsFiles() && len(goal.problems) > 0 && event.Tally.All.Created >= len(goal.problems):
			rewriter, goal.recovers = cmp.Or(rewriter, choice), journal.Recovered{}
		case goal.addsFiles() || len(goal.problems) > 0:
			choice.Others = p.losses(events, event.ID, large)
			if rewriter != nil && !large(rewriter.Event.Tally.Real) { // it may be the accident all the same
				choice.Others = slices.Insert(choice.Others, 0, rewriter.Event)
			}
			return choice, nil
		}
	}
	if rewriter == nil {
		return nil, ErrNothing
	}
	return rewriter, nil
}

// unblocked reports whether goal can now bring back a file that event's last undelete could not.
func (p *Project) unblocked(event *journal.Event, goal *Goal) bool {
	brought, err := p.Entries(journal.Query{Event: event.UndeletedBy})
	plan, planErr := goal.Plan()
	if err != nil || planErr != nil {
		return true // the caller will meet the error
	}
	back := map[string]bool{}
	for _, e := range brought {
		back[e.Path] = true
	}
	return slices.ContainsFunc(plan.Steps, func(step Step) bool { return !back[step.Path] })
}

// LastDeleted returns, newest first, the events that deleted something in scope between since
// and until, routine or not, each with the paths that no newer one deleted too.
func (p *Project) LastDeleted(scope journal.Scope, since, until time.Time) ([]journal.Event, [][]Deletion, error) {
	entries, err := p.Entries(journal.Query{Scope: scope, Since: since, Until: until})
	if err != nil {
		return nil, nil, err
	}
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return !e.Destroys() })
	byID, err := p.EventsOf(entries)
	// An editor's swap file, or what a recovery cleared away, is meant only if there is nothing else.
	notable := func(e journal.Entry) bool {
		return e.Deletes() && !e.Has(journal.Fresh|journal.Housekeeping) && !e.DropsBackup() && !byID[e.Event].Recovery
	}
	anyNotable := slices.ContainsFunc(entries, notable)
	byEvent := map[uint64][]journal.Entry{}
	var order []uint64
	for _, e := range slices.Backward(entries) {
		if !slices.Contains(order[max(len(order)-1, 0):], e.Event) && (!anyNotable && e.Deletes() || notable(e)) {
			order = append(order, e.Event)
		}
		byEvent[e.Event] = append(byEvent[e.Event], e)
	}
	var events []journal.Event
	var deletions [][]Deletion
	claimed := map[string]bool{}
	for _, id := range order {
		own := byEvent[id]
		delete(byEvent, id)
		slices.Reverse(own)
		found := slices.DeleteFunc(deletionsIn(own, scope, !anyNotable), func(d Deletion) bool {
			return claimed[d.Path] && !d.Entry.IsDir()
		})
		for _, d := range found {
			claimed[d.Path] = true
		}
		if len(found) > 0 && err == nil {
			found, err = p.withJournals(found, scope)
			events, deletions = append(events, *byID[id]), append(deletions, found)
		}
	}
	if len(events) == 0 && err == nil {
		err = ErrNothing
	}
	return events, deletions, err
}

// FirstMissing returns which of the events from LastDeleted is meant: the first whose deletions
// are not all back, or else the first.
func (p *Project) FirstMissing(events []journal.Event, deletions [][]Deletion) (int, error) {
	for i, event := range events {
		goal, err := p.Undelete(deletions[i])
		if err != nil {
			return 0, err
		}
		// Files that were brought back once and edited since are no reason to stop at an event.
		if goal.addsFiles() || len(goal.problems) > 0 && !p.holds(event.UndeletedBy) && !p.holds(event.UndoneBy) {
			return i, nil
		}
	}
	return 0, nil
}

// OtherLosses is Choice.Others for a choice of the events with the given numbers.
func (p *Project) OtherLosses(chosen map[uint64]bool) ([]journal.Event, error) {
	events, err := p.outstanding(time.Now().Add(-recent))
	return p.losses(slices.DeleteFunc(events, func(event journal.Event) bool { return chosen[event.ID] }), 0, large), err
}
