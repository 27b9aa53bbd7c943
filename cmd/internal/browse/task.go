package browse

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
)

// task is one kind of work that is done off the UI loop. Only its latest start counts.
type task struct {
	cancel  context.CancelFunc
	running bool
}

// update is what a task's work wants done on the UI loop.
type update func(*model) tea.Cmd

// finished is the message that a task's work has ended.
type finished struct {
	task   *task
	ctx    context.Context
	update update
	err    error
}

// settle is how long work waits for the next key, which may make it needless.
const settle = 40 * time.Millisecond

func (t *task) start(parent context.Context, delay time.Duration, work func(context.Context) (update, error)) tea.Cmd {
	t.stop()
	ctx, cancel := context.WithCancel(parent)
	t.cancel, t.running = cancel, true
	return func() tea.Msg {
		time.Sleep(delay)
		update, err := work(ctx)
		return finished{t, ctx, update, err}
	}
}

func (t *task) stop() {
	if t.cancel != nil {
		t.cancel()
	}
	t.running = false
}
