package browse

import (
	"context"
	"slices"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/journal"
)

// timeline is the events on offer, newest first.
type timeline struct {
	listing
	cursor
	limit   int  // how many to load, without a filter
	loaded  bool // ever
	loading task
}

// listing is the result of one look at the project.
type listing struct {
	history.Timeline
	prompts map[uint64]journal.Mark
	filter  filter            // that the events have passed
	found   map[uint64]*found // by event, if they passed by their contents
	cover   string            // a warning, if the project is not protected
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
// it can. Else it goes to the newest or, at the start, to the newest open loss.
func (m *model) loadTimeline(stay bool) tea.Cmd {
	p, filter, inContents := m.project, newFilter(m.typed), m.inContents
	query, opening := journal.EventQuery{Routine: m.routine, Limit: m.timeline.limit}, !m.timeline.loaded && filter.none()
	return m.timeline.loading.start(m.ctx, settle, func(ctx context.Context) (update, error) {
		list := listing{filter: filter}
		var err error
		if filter.none() {
			err = p.use(ctx, func(client *project.Client) error { return list.readAll(client, query, opening) })
		} else {
			err = list.search(ctx, p, query.Routine, inContents)
		}
		if err == nil {
			err = p.look(ctx, list.readPrompts)
		}
		return func(m *model) tea.Cmd {
			t := &m.timeline
			t.listing, t.loaded, t.limit = list, true, max(t.limit, len(list.Events))
			t.at = max(slices.IndexFunc(list.Events, func(event journal.Event) bool {
				return stay && event.ID == m.tree.event || opening && list.Lost(event) > 0
			}), 0)
			return m.loadTree()
		}, err
	})
}

// readAll reads query's events. With toLoss, it goes back as far as the newest of the day's open losses.
func (l *listing) readAll(client *project.Client, query journal.EventQuery, toLoss bool) (err error) {
	l.Timeline, err = history.Events(client, query)
	if err != nil || !toLoss || !l.More || l.Lost(l.Events...) > 0 {
		return err
	}
	day, err := history.Events(client, journal.EventQuery{Routine: query.Routine, Since: time.Now().Add(-losses.Recent)})
	if day.Lost(day.Events...) > 0 {
		l.Timeline, l.More = day, true
	}
	return err
}

func (l *listing) readPrompts(client *project.Client) error {
	if _, checkpointed := client.Checkpointed(); !client.Mounted() && !checkpointed {
		l.cover = "not protected"
	}
	marks, err := session.Prompts(client)
	l.prompts = map[uint64]journal.Mark{}
	for _, mark := range marks {
		l.prompts[mark.ID] = mark
	}
	return err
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

// nextLoss goes to the next older event with an open loss, and from the oldest to the newest.
func (m *model) nextLoss() tea.Cmd {
	t := &m.timeline
	for step := range t.Events {
		if i := (t.at + 1 + step) % len(t.Events); t.Lost(t.Events[i]) > 0 {
			m.focus = onTimeline
			return m.moveInTimeline(i - t.at)
		}
	}
	m.notice = line{"None of these events has an open loss.", plain}
	return nil
}

// markPrompt marks all that the chosen event's prompt did, routine work included.
func (m *model) markPrompt() tea.Cmd {
	chosen := m.timeline.chosen()
	if chosen == nil || chosen.Prompt == 0 {
		m.notice = line{"This event came from no prompt.", warning}
		return nil
	}
	p, number := m.project, strconv.FormatUint(chosen.Prompt, 10)
	return m.marking.start(m.ctx, 0, func(ctx context.Context) (update, error) {
		var prompt session.Prompt
		err := p.look(ctx, func(client *project.Client) (err error) {
			prompt, err = session.FindPrompt(client, number, nil)
			return err
		})
		return func(m *model) tea.Cmd {
			for _, event := range prompt.Events {
				m.marks[event.ID] = map[string]mark{"": {on: true}}
			}
			m.notice = line{"Marked all of " + prompt.String() + ".", plain}
			return nil
		}, err
	})
}
