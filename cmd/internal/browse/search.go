package browse

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// search finds the events that pass l's filter: by path, command or prompt and, if that finds
// nothing or with inContents, by what was in their files.
func (l *listing) search(ctx context.Context, p *access, routine, inContents bool) error {
	if !inContents {
		touched, err := p.eventsTouching(ctx, l.filter, routine)
		if err == nil {
			err = p.use(ctx, func(client *project.Client) error { return l.findByName(client, routine, touched) })
		}
		if err != nil {
			return err
		}
	}
	if len(l.Events) == 0 {
		if err := l.findByContents(ctx, p, routine); err != nil || len(l.Events) == 0 {
			return err
		}
	}
	slices.SortFunc(l.Events, func(a, b journal.Event) int { return cmp.Compare(b.ID, a.ID) })
	return p.look(ctx, func(client *project.Client) (err error) {
		l.Judgement, err = history.Judge(client, l.Events[len(l.Events)-1].Time)
		return err
	})
}

func (l *listing) findByName(client *project.Client, routine bool, touched map[uint64]bool) error {
	if err := l.readPrompts(client); err != nil {
		return err
	}
	list, err := client.Events(journal.EventQuery{Routine: routine})
	l.Events = slices.DeleteFunc(list.Events, func(event journal.Event) bool { return touched[event.ID] || !l.matchesWhole(&event) })
	if err != nil || len(touched) == 0 {
		return err
	}
	list, err = client.Events(journal.EventQuery{IDs: slices.Collect(maps.Keys(touched))})
	l.Events = append(l.Events, list.Events...)
	return err
}

// matchesWhole reports whether the filter picks an event by its command or prompt, and so all its files.
func (l *listing) matchesWhole(event *journal.Event) bool {
	return slices.ContainsFunc([]string{event.Command, event.Program, event.Starter, l.prompts[event.Prompt].Prompt}, l.filter.matches)
}

func (l *listing) findByContents(ctx context.Context, p *access, all bool) error {
	const linesShown = 5
	l.found = map[uint64]*found{}
	search := history.Search{Expression: "(?i)" + regexp.QuoteMeta(l.filter.text), Focus: history.Focus{All: all}, Lines: linesShown}
	_, err := search.Run(func(operation func(*project.Client) error) error { return p.look(ctx, operation) }, func(hits []history.Hit) error {
		for _, hit := range hits {
			if !hit.Found() {
				continue
			}
			if l.found[hit.Event] == nil {
				l.found[hit.Event], l.Events = &found{}, append(l.Events, *hit.By)
			}
			if own := *l.found[hit.Event]; own[hit.Home()] == nil {
				own[hit.Home()] = &hit
			}
		}
		return nil
	})
	return err
}

// eventsTouching returns the events that changed a path that filter matches. Without routine,
// routine changes count only if they destroyed a file that was not short-lived.
func (p *access) eventsTouching(ctx context.Context, filter filter, routine bool) (map[uint64]bool, error) {
	touched := map[uint64]bool{}
	query := journal.Query{Scope: filter.scope(), Limit: pageSize}
	for done := false; !done; {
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
