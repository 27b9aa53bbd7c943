package history

import (
	"cmp"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// Timeline is the events that are worth showing, newest first.
type Timeline struct {
	journal.EventList
	Judgement
}

// Events returns the events that q selects. Unless it asks for routine ones, an event is shown if
// it lost something, and folded away if all that it destroyed is noise or generated.
func Events(client *project.Client, q journal.EventQuery) (Timeline, error) {
	limit := q.Limit
	for {
		list, err := client.Events(q)
		if err != nil {
			return Timeline{}, err
		}
		since := q.Since
		if list.More {
			since = list.Events[len(list.Events)-1].Time
		}
		t := Timeline{EventList: list}
		t.Judgement, err = Judge(client, since)
		if err != nil {
			return t, err
		}
		if !q.Routine {
			t.fold(q)
		}
		if limit > 0 && len(t.Events) > limit {
			t.Events, t.More = t.Events[:limit], true
		}
		if !t.More || len(t.Events) == limit {
			return t, nil
		}
		q.Limit *= 4 // folding has left room
	}
}

func (t *Timeline) fold(q journal.EventQuery) {
	listed := len(t.Events)
	t.Events = slices.DeleteFunc(t.Events, func(event journal.Event) bool { return t.Trivial(&event) })
	for _, loss := range t.Losses {
		if loss.Event.Routine() && (q.Until.IsZero() || !loss.Event.Time.After(q.Until)) {
			t.Events = append(t.Events, *loss.Event)
		}
	}
	t.Routine = max(t.Routine+listed-len(t.Events), 0)
	slices.SortFunc(t.Events, func(a, b journal.Event) int { return cmp.Compare(b.ID, a.ID) })
}

// Change is what one event did to some paths.
type Change struct {
	Event   journal.Event
	Entries []journal.Entry
}

// Of returns, newest first, the events that changed the paths in focus. Of q, only the times count.
func Of(client *project.Client, focus Focus, q journal.EventQuery) ([]Change, error) {
	entries, err := focus.Entries(client, journal.Query{Since: q.Since, Until: q.Until})
	if err != nil {
		return nil, err
	}
	wanted := focus.Filter(client.Dir)
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool {
		from := cmp.Or(e.From, e.Path)
		return (focus.Covers(e.Path) || focus.Covers(from)) && !wanted(e.Path) && !wanted(from)
	})
	events, err := client.EventsOf(entries)
	byEvent := map[uint64][]journal.Entry{}
	for _, e := range entries {
		byEvent[e.Event] = append(byEvent[e.Event], e)
	}
	var changes []Change
	for id, own := range byEvent {
		if !focus.All {
			own = slices.DeleteFunc(Lasting(own), func(e journal.Entry) bool { return e.Has(journal.Touch) })
		}
		if len(own) > 0 {
			changes = append(changes, Change{*events[id], own})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(b.Event.ID, a.Event.ID) })
	return changes, err
}

// Total returns an event whose tally is the sum of events'.
func Total(events []journal.Event) *journal.Event {
	total := &journal.Event{}
	sum := &total.Tally
	for i := range events {
		t := &events[i].Tally
		add(&sum.All, t.All)
		add(&sum.Real, t.Real)
		sum.LastReal, sum.Entries, total.Dropped = max(sum.LastReal, t.LastReal), sum.Entries+t.Entries, total.Dropped+events[i].Dropped
		sum.Unkept, sum.Throttled, sum.Gone = sum.Unkept+t.Unkept, sum.Throttled+t.Throttled, sum.Gone+t.Gone
		for _, place := range t.Places {
			if known := slices.IndexFunc(sum.Places, func(p journal.Place) bool { return p.Name == place.Name }); known >= 0 {
				sum.Places[known].Weight += place.Weight
			} else if len(sum.Places) < journal.MaxPlaces {
				sum.Places = append(sum.Places, place)
			}
		}
	}
	return total
}

func add(sum *journal.Counts, c journal.Counts) {
	sum.Deleted += c.Deleted
	sum.Folders += c.Folders
	sum.Overwritten += c.Overwritten
	sum.Renamed += c.Renamed
	sum.Created += c.Created
	sum.Appended += c.Appended
	sum.Chmodded += c.Chmodded
	sum.Bytes += c.Bytes
}
