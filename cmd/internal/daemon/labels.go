package daemon

import (
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/calls"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/journal"
)

// toolCall is a call of the current prompt.
type toolCall struct {
	calls.Call
	running     bool
	from, until proc.Start // of its hooks
	event       *callEvent
}

// callEvent labels every change of the processes that one call started.
type callEvent journal.Event

func (e *callEvent) Label(string) *journal.Event { return (*journal.Event)(e) }

func (c *toolCall) renew() { c.event = new(callEvent(c.Label)) }

func (c *toolCall) atWork() bool { return c.running && !c.Overdue() }

// spans reports whether a process was started during c.
func (c *toolCall) spans(start proc.Start) bool {
	return c.from.Before(start) && (c.running || start.Before(c.until))
}

// agentCalls are the calls of one agent's process, oldest first. A value never changes.
type agentCalls struct {
	inEditor bool
	calls    []toolCall
}

func (a *agentCalls) newest(fits func(*toolCall) bool) *callEvent {
	for i := range slices.Backward(a.calls) {
		if fits(&a.calls[i]) {
			return a.calls[i].event
		}
	}
	return nil
}

// byPath labels a process that no call started, by what it changes.
type byPath struct {
	*agentCalls
	isAgent bool // and not a server or formatter that the agent started
}

func (b byPath) Label(path string) *journal.Event {
	event := b.newest(func(c *toolCall) bool { return c.atWork() && c.Names(path) })
	if event == nil && !b.isAgent {
		event = b.newest(func(c *toolCall) bool { return c.atWork() && !c.Shell && c.Anywhere() || c.Names(path) })
	}
	if event == nil && b.isAgent && !b.inEditor { // an editor also saves what the user types
		event = b.newest(func(c *toolCall) bool { return c.atWork() && !c.Shell && c.Anywhere() })
	}
	return (*journal.Event)(event)
}

// labelerFor returns what labels a process, given its lineage up to the agent.
func (a *agentCalls) labelerFor(lineage []proc.Process) fs.Labeler {
	agent, below := lineage[len(lineage)-1], lineage[:len(lineage)-1]
	for a.inEditor && len(below) > 0 && below[len(below)-1].Name == agent.Name {
		below = below[:len(below)-1]
	}
	if len(below) == 0 {
		return byPath{a, true}
	}
	if event := a.commandOf(below); event != nil {
		return event
	}
	return byPath{a, false}
}

// commandOf returns the event of the shell call that started a process, given its lineage below the agent.
func (a *agentCalls) commandOf(below []proc.Process) *callEvent {
	var lines []string
	for _, p := range slices.Backward(below) {
		args := p.Args()
		lines = append(lines, commandLine(args))
		if hosts(p, args) { // some agents keep one shell for all their commands
			continue
		}
		start := proc.StartOf(p.PID)
		during := func(c *toolCall) bool { return c.Shell && c.spans(start) }
		// Calls that run side by side are told apart by their words.
		for _, same := range []func(line, command string) bool{sameWords, strings.Contains, func(line, command string) bool { return strings.Contains(command, line) }} {
			if event := a.newest(func(c *toolCall) bool {
				return during(c) && slices.ContainsFunc(lines, func(line string) bool { return same(line, c.Label.Command) })
			}); event != nil {
				return event
			}
		}
		return a.newest(func(c *toolCall) bool { return during(c) && (!c.running || c.atWork()) })
	}
	return a.newest(func(c *toolCall) bool { return c.Shell && c.atWork() })
}

func sameWords(one, other string) bool {
	return slices.Equal(strings.Fields(one), strings.Fields(other))
}
