package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

func (l logger) allEvents() error {
	timeline, err := history.Events(l.client, l.query())
	if err != nil {
		return err
	}
	if len(timeline.Events) == 0 {
		l.sayf("Nothing was deleted or overwritten %s.", project.Where(l.client.Dir))
	}
	if l.options.wanted() {
		err = l.eventPatches(timeline.Events)
	} else {
		l.listEvents(timeline.Events, effects(timeline.Events, &timeline.Judgement))
	}
	l.sayLeftOut(timeline.Routine, timeline.More, "events")
	return err
}

func effects(events []journal.Event, judgement *history.Judgement) func(int) string {
	return func(i int) string { return describe.Effect(&events[i]) + judgement.Badge(events[i]) }
}

// listEvents prints events as JSON, or as a table in which what says what each did.
func (l logger) listEvents(events []journal.Event, what func(event int) string) {
	if l.options.json {
		for i := range events {
			writeJSON(l.out, eventAsJSON(&events[i]))
		}
		return
	}
	prompted := l.options.prompt == "" && slices.ContainsFunc(events, func(event journal.Event) bool { return event.Prompt != 0 })
	now := time.Now()
	table(l.out, func(out io.Writer) {
		row := func(id, prompt, rest string) {
			if prompted {
				id += "\t" + prompt
			}
			fmt.Fprintln(out, id+"\t"+rest)
		}
		for i := range events {
			if i == 0 {
				row("EVENT", "PROMPT", "TIME\tBY\tCOMMAND\tWHAT")
			}
			event, prompt := &events[i], ""
			if event.Prompt != 0 {
				prompt = strconv.FormatUint(event.Prompt, 10)
			}
			row(strconv.FormatUint(event.ID, 10), prompt, fmt.Sprintf("%s\t%s\t%s\t%s%s",
				text.When(event.Time, now), text.Escape(event.Starter), describe.Command(event, 40), what(i), describe.Marks(event)))
		}
	})
}

func (l logger) paths() error {
	changes, err := history.Of(l.client, l.focus, l.query())
	if err != nil {
		return err
	}
	changes, more := newest(changes, l.options.limit)
	events := make([]journal.Event, len(changes))
	for i := range changes {
		events[i] = changes[i].Event
	}
	if len(events) == 0 {
		l.sayf("No change has been recorded there.")
	}
	if l.options.wanted() {
		err = l.eventPatches(events)
	} else {
		l.listEvents(events, func(i int) string { return describe.Entries(changes[i].Entries) })
	}
	l.sayLeftOut(0, more, "events")
	return err
}

func (l logger) oneEvent(number string) error {
	event, err := eventNumbered(l.client, number)
	if err != nil {
		return err
	}
	if l.options.wanted() {
		return l.eventPatches([]journal.Event{event})
	}
	entries, err := l.focus.Entries(l.client, journal.Query{Event: event.ID, Since: l.options.since.Time, Until: l.options.until.Time})
	if err != nil {
		return err
	}
	total := len(entries)
	if !l.options.all {
		entries = history.Lasting(entries)
	}
	if l.options.json {
		return listEntries(l.out, l.client, entries, false, true)
	}
	judgement, err := history.Judge(l.client, event.Time)
	if err != nil {
		return err
	}
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(judgement.Rank(&a), judgement.Rank(&b)) })
	l.sayf("%s%s", eventHeading(&event), judgement.Badge(event))
	if command := text.Escape(event.Command); command != describe.Command(&event, 60) {
		l.sayf("In full: %s", command)
	}
	err = listEntries(l.out, l.client, entries, false, false)
	if total > len(entries) {
		l.sayf("%d more are about short-lived files: add --all", total-len(entries))
	}
	return err
}
