package browse

import (
	"cmp"
	"context"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/journal"
)

// timeline is the events on offer, newest first.
type timeline struct {
	journal.EventList
	cursor
	filter  filter // that they have passed
	limit   int    // how many to load, without a filter
	loaded  bool   // ever
	mounted bool
	loading task
}

// firstEvents is how many events are loaded before the user scrolls further.
const firstEvents = 200

func (t *timeline) chosen() *journal.Event {
	if len(t.Events) == 0 {
		return nil
	}
	return &t.Events[t.at]
}

// loadTimeline loads the events that pass the filter. With stay, the cursor keeps to its event if
// it can; else it goes to the newest.
func (m *model) loadTimeline(stay bool) tea.Cmd {
	p, filter, query := m.project, newFilter(m.typed), journal.EventQuery{Routine: m.routine, Limit: m.timeline.limit}
	if filter != "" {
		query.Limit = 0
	}
	return m.timeline.loading.start(m.ctx, settle, func(ctx context.Context) (update, error) {
		touched, err := p.eventsTouching(ctx, filter, query.Routine)
		if err != nil {
			return nil, err
		}
		var list journal.EventList
		var mounted bool
		err = p.use(ctx, func(client *daemon.Client) (err error) {
			mounted = client.Mounted()
			list, err = findEvents(client, query, filter, touched)
			return err
		})
		return func(m *model) tea.Cmd {
			t := &m.timeline
			t.EventList, t.mounted, t.loaded, t.filter = list, mounted, true, filter
			t.at = max(slices.IndexFunc(list.Events, func(event journal.Event) bool { return stay && event.ID == m.tree.event }), 0)
			return m.loadTree()
		}, err
	})
}

// findEvents returns those of query's events whose command filter matches, and the touched ones.
func findEvents(client *daemon.Client, query journal.EventQuery, filter filter, touched map[uint64]bool) (journal.EventList, error) {
	list, err := client.Events(query)
	if err != nil || filter == "" {
		return list, err
	}
	found := slices.DeleteFunc(list.Events, func(event journal.Event) bool { return touched[event.ID] || !filter.matchesCommand(&event) })
	if len(touched) > 0 {
		list, err = client.Events(journal.EventQuery{IDs: slices.Collect(maps.Keys(touched))})
		found = append(found, list.Events...)
	}
	slices.SortFunc(found, func(a, b journal.Event) int { return cmp.Compare(b.ID, a.ID) })
	return journal.EventList{Events: found}, err
}

// eventsTouching returns the events that changed a path that filter matches. Without routine,
// routine changes count only if they destroyed a file that was not short-lived.
func (p *project) eventsTouching(ctx context.Context, filter filter, routine bool) (map[uint64]bool, error) {
	touched := map[uint64]bool{}
	query := journal.Query{Scope: filter.scope(), Limit: pageSize}
	for done := filter == ""; !done; {
		entries, last, err := p.page(ctx, &query)
		if err != nil {
			return nil, err
		}
		for i := range entries {
			if e := &entries[i]; routine || !e.Routine() || e.Destroys() && !e.Has(journal.Fresh|journal.Housekeeping) {
				touched[e.Event] = true
			}
		}
		done = last
	}
	return touched, nil
}

func (m *model) moveInTimeline(by int) tea.Cmd {
	t := &m.timeline
	before := t.at
	t.move(by, len(t.Events))
	switch {
	case t.More && t.at == len(t.Events)-1:
		t.limit = 4 * len(t.Events)
		return tea.Batch(m.loadTree(), m.reload())
	case t.at != before:
		return m.loadTree()
	}
	return nil
}
