package session

import (
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// Labeler gives a change on a mount its event, or nil if it is no call's.
type Labeler interface {
	Label(path string) *journal.Event
}

// Event labels every change of the processes that one call started.
type Event journal.Event

// Label returns e, whatever the path.
func (e *Event) Label(string) *journal.Event { return (*journal.Event)(e) }

// Process is one between an agent's and a change.
type Process struct {
	Name, CommandLine string
	Start             proc.Start
	// Hosts is whether it only runs other commands, as a shell at its prompt does.
	Hosts bool
}

// Agent is a process whose tool calls a mount follows. A value never changes.
type Agent struct {
	Calls Calls
	// InEditor is whether it is part of an editor, whose processes all have one name.
	InEditor bool
}

// Begin returns a with the call that m announces, from a hook that was started at the given time.
// The files of m are as Moment.In returns them.
func (a Agent) Begin(m Moment, prompt uint64, hook proc.Start) *Agent {
	call := Call{Moment: m, Began: time.Now(), from: hook}
	call.event = new(Event(call.label(prompt)))
	a.Calls = a.Calls.With(call, maxCalls) // an ended call matters while something that it started still runs
	return &a
}

// After returns a after any other moment, or nil if none of its calls can own a change any more.
func (a Agent) After(m Moment, hook proc.Start) *Agent {
	a.Calls = slices.DeleteFunc(a.Calls.After(m, hook), func(c Call) bool { return c.event == nil })
	if len(a.Calls) == 0 {
		return nil
	}
	return &a
}

// Renewed returns a with new events for what its calls do from now on.
func (a Agent) Renewed() *Agent {
	a.Calls = slices.Clone(a.Calls)
	for i := range a.Calls {
		c := &a.Calls[i]
		c.event = new(Event(c.label(c.event.Prompt)))
	}
	return &a
}

// PromptOf returns the number of the prompt that m follows, or 0 if a has made no call for it yet.
func (a *Agent) PromptOf(m Moment) uint64 {
	if event := a.eventOf(func(c *Call) bool { return c.Session == m.Session && c.Turn == m.Turn }); event != nil {
		return event.Prompt
	}
	return 0
}

func (a *Agent) eventOf(fits func(*Call) bool) *Event {
	if c := a.Calls.newest(fits); c != nil {
		return c.event
	}
	return nil
}

// LabelerFor returns what labels the last of below, which lists the processes from a's child down.
// It is empty for a itself, which has the given name.
func (a *Agent) LabelerFor(name string, below []Process) Labeler {
	for a.InEditor && len(below) > 0 && below[0].Name == name {
		below = below[1:]
	}
	if len(below) == 0 {
		return byName{a, true}
	}
	if event := a.commandOf(below); event != nil {
		return event
	}
	return byName{a, false}
}

// commandOf returns the event of the shell call that started the last of below.
func (a *Agent) commandOf(below []Process) *Event {
	var lines []string
	for _, p := range below {
		lines = append(lines, p.CommandLine)
		if p.Hosts { // some agents keep one shell for all their commands
			continue
		}
		during := func(c *Call) bool {
			return c.Shell && c.from.Before(p.Start) && (c.State == Running || p.Start.Before(c.until))
		}
		// Calls that run side by side are told apart by their words.
		for _, same := range []func(line, command string) bool{sameWords, strings.Contains, func(line, command string) bool { return strings.Contains(command, line) }} {
			if event := a.eventOf(func(c *Call) bool {
				return during(c) && slices.ContainsFunc(lines, func(line string) bool { return same(line, c.Command) })
			}); event != nil {
				return event
			}
		}
		return a.eventOf(func(c *Call) bool { return during(c) && (c.State == Ended || c.atWork()) })
	}
	return a.eventOf(func(c *Call) bool { return c.Shell && c.atWork() })
}

func sameWords(one, other string) bool {
	return slices.Equal(strings.Fields(one), strings.Fields(other))
}

// byName labels a process that no call started, by what it changes.
type byName struct {
	agent   *Agent
	isAgent bool // and not a server or formatter that the agent started
}

func (b byName) Label(path string) *journal.Event {
	otherTool := func(c *Call) bool { return c.atWork() && !c.Shell && c.anywhere() }
	event := b.agent.eventOf(func(c *Call) bool { return c.atWork() && c.names(path) })
	switch {
	case event != nil:
	case !b.isAgent:
		event = b.agent.eventOf(func(c *Call) bool { return otherTool(c) || c.names(path) })
	case !b.agent.InEditor: // an editor also saves what the user types
		event = b.agent.eventOf(otherTool)
	}
	return (*journal.Event)(event)
}
