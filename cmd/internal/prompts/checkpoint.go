package prompts

import (
	"slices"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/calls"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// timeLimit is how long an agent waits for a checkpoint. The rest is copied in the background.
const timeLimit = 5 * time.Second

// longestCommand is far more than an event keeps, so that this cut takes the end off no secret there.
const longestCommand = 16 << 10

// checkpoint gives what has changed since the last moment to the calls that were running.
func checkpoint(dir string, m Moment) (Cover, error) {
	running := sync.OnceValue(func() calls.Running { return calls.Load(dir) })
	request := project.Checkpoint{
		Deadline: time.Now().Add(timeLimit),
		LabelOf:  func(path string) journal.Event { return running().Label(m, path) },
		Then: func(client *project.Client, _ project.Taken) error {
			next := running().Without(m)
			if m.Kind == agent.Before {
				prompt, err := client.CurrentPrompt(string(m.Agent), m.Session)
				if err != nil {
					return err
				}
				call := calls.Begin(m, prompt)
				call.Label.Command = journal.Redact(m.Command[:min(len(m.Command), longestCommand)])
				next = append(next, call)
			}
			return next.Save(dir)
		},
	}
	if m.Kind == agent.Prompt {
		request.Mark = &journal.Mark{Agent: string(m.Agent), Session: m.Session, Prompt: m.Prompt}
	}
	taken, err := project.TakeCheckpoint(dir, request)
	switch {
	case err != nil:
		return Bare, err
	case taken.Mounted:
		return Mounted, nil
	case taken.Pending > 0, slices.ContainsFunc(taken.Exposed, func(e project.Exposure) bool { return !e.Linked }):
		return Partial, nil
	}
	return Checkpointed, nil
}
