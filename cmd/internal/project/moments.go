package project

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/journal"
)

// hookTimeLimit is how long an agent waits for a checkpoint. The rest is copied in the background.
const hookTimeLimit = 5 * time.Second

// Recorded is how a moment was recorded.
type Recorded struct {
	session.Place
	// Partial means that its checkpoint lacks some files, or is still being finished.
	Partial bool
	// Shortage and Pruned are for the user, unless they are "": that room is short, and what it has cost.
	Shortage, Pruned string
}

// Record notes m in the project dir: a mount labels the changes to come, and elsewhere a checkpoint
// takes those that have been made. On a mount, the caller must be the agent's hook.
func Record(dir string, m session.Moment) (Recorded, error) {
	recorded := Recorded{Place: session.Place{Dir: dir}}
	if m.Prompt != "" {
		// A file that cannot be read may be the one that says no.
		if settings, err := config.LoadUser(); err != nil || !settings.History.Prompts {
			m.Prompt = ""
		}
	}
	if m.Kind == agent.Prompt {
		recorded.Pruned = newsOfPrunedLosses(dir)
	}
	client, err := dialCurrent(dir)
	if err == nil {
		_, err = noteMoment.call(client, m.In(dir))
		if err == nil && m.Kind == agent.After {
			recorded.Shortage = client.crowding()
		}
		return recorded, errors.Join(err, client.Close())
	} else if !errors.Is(err, ErrNotMounted) {
		return recorded, err
	}
	request := Checkpoint{Moment: m, Deadline: time.Now().Add(hookTimeLimit)}
	switch m.Kind {
	case agent.Prompt:
		request.Mark = new(m.Mark())
	case agent.Before:
		request.Then = func(client *Client, _ Taken) (err error) {
			recorded.Prompt, err = getPrompt.call(client, m.Mark())
			return err
		}
	}
	taken, err := TakeCheckpoint(dir, request)
	recorded.Checkpointed, recorded.Shortage = !taken.Mounted, lackOfRoom(dir, taken.Exposed)
	recorded.Partial = taken.Pending > 0 || slices.ContainsFunc(taken.Exposed, func(e Exposure) bool { return !e.Linked })
	return recorded, err
}

// labelsAt returns what gives the changes of a checkpoint at m to the tool calls that are running.
// A call goes on in the event that an earlier checkpoint, such as another session's, began for it.
func (c *Client) labelsAt(m session.Moment) func(path string) journal.Event {
	owners := sync.OnceValue(func() session.Owners { return session.OwnersIn(c.Dir, m) })
	begun := sync.OnceValue(c.openEvents)
	if m.Kind == agent.After {
		if call, found := owners().Ending(); found {
			c.confirm(call, begun())
		}
	}
	deleting := sync.OnceValue(func() *journal.Event { return c.deleting(begun) })
	return func(path string) journal.Event {
		if event := deleting(); event != nil && !owners().Name(path) && isGone(filepath.Join(c.Dir, path)) {
			return *event
		}
		label := owners().Of(path)
		if label.Call == "" {
			return label
		}
		// What may be the user's does not join what is surely the call's.
		if i := slices.IndexFunc(begun(), func(e journal.Event) bool { return e.Call == label.Call && e.Prompt == label.Prompt }); i >= 0 {
			return begun()[i]
		}
		return label
	}
}

// confirm gives a call, now that it is known to have run, the events that were only perhaps its own.
func (c *Client) confirm(call journal.Event, events []journal.Event) {
	for i := range events {
		event := &events[i]
		if event.Call != call.Call {
			continue
		}
		call.ID = event.ID
		if c.local.archive.Relabel(call, time.Now()) == nil { // else it only stays in doubt
			*event = call
		}
	}
}

// openEvents returns, newest first, the events that a checkpoint may still add to. A recovery
// ends them all, since it may have taken them back.
func (c *Client) openEvents() []journal.Event {
	const recent = 64
	list, _ := c.local.archive.Events(journal.EventQuery{Routine: true, Limit: recent}) // without them, a call has several
	if i := slices.IndexFunc(list.Events, func(e journal.Event) bool { return e.Recovery }); i >= 0 {
		return list.Events[:i]
	}
	return list.Events
}
