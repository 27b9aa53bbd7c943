package journal

import (
	"fmt"
	"strings"
	"time"
)

// maxCommand bounds a stored command line.
const maxCommand = 2000

func storable(command string) string {
	// Redacted before the last cut, which could take the end off a secret's pattern.
	command = Redact(command[:min(len(command), 8*maxCommand)])
	if len(command) > maxCommand {
		command = command[:maxCommand] + "…"
	}
	return strings.ToValidUTF8(command, "?")
}

// BeginEvent records a command, without its secrets, and returns the number for its entries.
func (a *Archive) BeginEvent(e Event) (uint64, error) {
	e.Command, e.Program, e.Starter = storable(e.Command), storable(e.Program), storable(e.Starter)
	a.mu.Lock()
	defer a.mu.Unlock()
	e.ID = a.nextEvent
	if err := a.commit(nil, record{Event: &e}); err != nil {
		return 0, err
	}
	a.nextEvent++
	return e.ID, nil
}

// ExtendEvent records that an event was still writing at end.
func (a *Archive) ExtendEvent(event uint64, end time.Time) error {
	return a.note(record{Amend: &amendment{Event: event, End: end}})
}

// BlameProgram records which of an event's programs first destroyed something.
func (a *Archive) BlameProgram(event uint64, program string) error {
	return a.note(record{Amend: &amendment{Event: event, Program: storable(program)}})
}

// Relabel gives the event with e's number its command, starter and prompt, and says that it lasted until end.
func (a *Archive) Relabel(e Event, end time.Time) error {
	return a.note(record{Amend: &amendment{Event: e.ID, End: end, Command: storable(e.Command), Starter: storable(e.Starter), Prompt: e.Prompt}})
}

// BeginRun records a run, without its secrets.
func (a *Archive) BeginRun(run Run) error {
	run.Command = storable(run.Command)
	return a.note(record{Run: &run})
}

// Recovered is what a recovery has done for earlier events.
type Recovered struct {
	Undone    []uint64
	Undeleted []uint64 // whose deletions it brought back
	Partly    bool     // not all of those could be
}

// MarkRecovered records what the event recovery has done.
func (a *Archive) MarkRecovered(recovery uint64, done Recovered) error {
	var records []record
	for _, id := range done.Undone {
		records = append(records, record{Amend: &amendment{Event: id, UndoneBy: recovery}})
	}
	for _, id := range done.Undeleted {
		records = append(records, record{Amend: &amendment{Event: id, UndeletedBy: recovery, Partly: done.Partly}})
	}
	return a.note(records...)
}

// Pin keeps an event from every prune, or lets go of it again.
func (a *Archive) Pin(event uint64, pinned bool) error {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	list, err := a.Events(EventQuery{IDs: []uint64{event}})
	if err != nil {
		return err
	}
	if len(list.Events) == 0 {
		return fmt.Errorf("there is no event %d", event)
	}
	return a.noteDurably(record{Amend: &amendment{Event: event, Pinned: &pinned}})
}

// Dismiss gives entries the flag Dismissed.
func (a *Archive) Dismiss(entries []uint64) error { return a.noteDurably(record{Dismiss: entries}) }
