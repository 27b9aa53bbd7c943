package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

type promptJSON struct {
	ID     uint64    `json:"id"`
	Time   time.Time `json:"time"`
	Agent  string    `json:"agent"`
	Prompt string    `json:"prompt"`
	Events int       `json:"events"`
	countsJSON
}

func promptHeading(p *session.Prompt) string {
	return fmt.Sprintf("Prompt %d, %s, to %s: %s", p.ID, text.When(p.Time, time.Now()), text.Escape(p.Agent), session.PromptWords(p.Mark, 1000))
}

func (l logger) allPrompts() error {
	list, more, err := history.Prompts(l.client, l.focus, l.query())
	switch {
	case err != nil:
		return err
	case len(list) == 0 && (l.byPath || l.options.since.given() || l.options.until.given()):
		l.sayf("No prompt matches.")
	case len(list) == 0:
		l.sayf("No prompt has been recorded. After 'keepfs enable', agents report them.")
	case l.options.json:
		for _, p := range list {
			writeJSON(l.out, promptJSON{p.ID, p.Time.Local(), p.Agent, p.Prompt, len(p.Events), countsAsJSON(&history.Total(p.Events).Tally)})
		}
	case l.options.wanted():
		groups := make([][]journal.Event, len(list))
		for i := range list {
			groups[i] = list[i].Events
		}
		err = l.patches(groups, func(i int) string { return promptHeading(&list[i]) })
	default:
		err = l.listPrompts(list)
	}
	l.sayLeftOut(0, more, "prompts")
	return err
}

func (l logger) listPrompts(list []session.Prompt) error {
	judgement, err := history.Judge(l.client, list[len(list)-1].Time)
	now := time.Now()
	table(l.out, func(out io.Writer) {
		fmt.Fprintln(out, "PROMPT\tTIME\tAGENT\tTEXT\tWHAT")
		for _, p := range list {
			what := "changed nothing"
			if len(p.Events) > 0 {
				what = describe.Effect(history.Total(judgement.Notable(p.Events))) + judgement.Badge(p.Events...)
			}
			fmt.Fprintf(out, "%d\t%s\t%s\t%s\t%s\n", p.ID, text.When(p.Time, now), text.Escape(p.Agent), session.PromptWords(p.Mark, 40), what)
		}
	})
	return err
}

func (l logger) onePrompt() (err error) {
	others := projectsBesides(l.client)
	defer func() { err = errors.Join(err, others.open.Close()) }()
	elsewhere := session.Others(others.logsOf)
	if l.byPath || l.options.json { // they are of this project
		elsewhere = nil
	}
	p, err := session.FindPrompt(l.client, l.options.prompt, elsewhere)
	if err != nil {
		return err
	}
	err = l.promptHere(p)
	for _, part := range p.Elsewhere {
		err = errors.Join(err, l.listElsewhere(others.open[part.Dir], part.Events))
	}
	return err
}

func (l logger) promptHere(p session.Prompt) error {
	if l.options.wanted() {
		return l.patches([][]journal.Event{p.Events}, func(int) string { return promptHeading(&p) })
	}
	judgement, err := history.Judge(l.client, p.Time)
	if err != nil {
		return err
	}
	touches, err := history.Touching(l.client, l.focus, journal.EventQuery{Since: p.Time})
	if err != nil {
		return err
	}
	routine := 0
	events := slices.DeleteFunc(p.Events, func(event journal.Event) bool {
		switch since, until := l.options.since, l.options.until; {
		case event.End.Before(since.Time), until.given() && event.Time.After(until.Time), l.byPath && !touches[event.ID]:
			return true
		case l.options.json, touches[event.ID], judgement.Lost(event) > 0:
			return false
		}
		routine++
		return true
	})
	events, more := newest(events, l.options.limit)
	l.sayf("%s", promptHeading(&p))
	if len(events)+routine+len(p.Elsewhere) == 0 {
		l.sayf("No change of its has been recorded.")
	}
	l.listEvents(events, effects(events, &judgement))
	l.sayLeftOut(routine, more, "events")
	return nil
}
